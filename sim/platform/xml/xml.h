/* XML input. Nothing is fetched and no entity is expanded; errors begin with file:line. */
#pragma once

#include <libxml/tree.h>

#include "sim/base/units.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

/* The returned document's `name` field is a copy of `path` or `name`. */
xmlDoc *xml_read_file(const char *path, GError **error);
xmlDoc *xml_read_text(const char *text, size_t length, const char *name, GError **error);

static inline xmlNode *xml_get_first_child(const xmlNode *parent)
{
    return xmlFirstElementChild((xmlNode *)parent);
}

static inline xmlNode *xml_get_next_sibling(const xmlNode *element)
{
    return xmlNextElementSibling((xmlNode *)element);
}

static inline const char *xml_get_name(const xmlNode *element)
{
    return (const char *)element->name;
}

static inline bool xml_has_name(const xmlNode *element, const char *name)
{
    return g_str_equal(element->name, name);
}

/* Returns the value of `attribute`, which the document owns, or `fallback` if absent or empty. */
const char *xml_get_attribute(const xmlNode *element, const char *attribute, const char *fallback);

void xml_set_attribute(xmlNode *element, const char *attribute, const char *value);

/* Parses `attribute` as a quantity in `unit`; leaves `value` unchanged if `attribute` is absent.
 * Only a time may be zero. */
bool xml_read_quantity(const xmlNode *element, const char *attribute, Unit unit, double *value,
                       GError **error);

/* Returns the "file:line" of `element`. The caller frees the string. */
char *xml_format_location(const xmlNode *element);

/* Like diag_fail(), with the source location of `element` as a prefix. */
[[gnu::format(printf, 3, 4)]]
bool xml_fail(GError **error, const xmlNode *element, const char *format, ...);

/* Prefixes `error`, which is already set, with the source location of `element` and `label`.
 * Returns false. */
bool xml_prefix_error(GError **error, const xmlNode *element, const char *label);
