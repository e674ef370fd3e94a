/* The text and the origin of each property's value, before it is parsed. */
#pragma once

#include <libxml/tree.h>

#include "sim/platform/node/property.h"

/* In order of increasing precedence. */
typedef enum { SOURCE_DEFAULT, SOURCE_FILE, SOURCE_OPTION } SettingSource;

typedef struct {
    const char *text; /* nullptr if unset */
    SettingSource source;
    const xmlNode *element; /* the defining element, if set in the file */
    const char *label; /* the attribute, option or property that set it; nullptr for a <prop> */
} PropertySetting;

/* Returns the default setting of every property. The caller frees the array, which owns no strings.
 */
PropertySetting *settings_new(void);

/* Returns the element of `settings` for the property `name`, which must exist. */
PropertySetting *settings_find(PropertySetting *settings, const char *name);

/* Format a quantity or a wiring as a setting's text, which is valid until the process exits. */
const char *setting_format_quantity(double value, Unit unit);
const char *setting_format_wiring(Wiring wiring);

/* Returns the origin of `setting`, such as "my.xml:12", "--set" or "default". The caller frees the
 * string. */
char *setting_format_origin(const PropertySetting *setting);
