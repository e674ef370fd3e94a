/* Normalizes user-supplied node descriptions into text that hwloc 2 loads quickly. The caller frees
 * each result. */
#pragma once

#include <glib.h>

/* Returns `description` with a PU level appended if missing, and without indexes= attributes. */
char *hwloc_text_normalize_synthetic(const char *description, GError **error);

/* Returns the object tree of the lstopo file at `path`, without annotations. */
char *hwloc_text_normalize_xml(const char *path, GError **error);
