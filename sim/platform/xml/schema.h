/* The elements and attributes of SimGrid's platform format that epsim accepts or rejects. */
#pragma once

#include "sim/platform/xml/xml.h"

/* Validates names, nesting, required attributes and enumerated values under `root`, in any element
 * order. Normalizes legacy names and the case of enumerated values in place. */
bool schema_check(xmlNode *root, GError **error);
