#include "sim/platform/node/settings.h"

#include "sim/platform/xml/xml.h"

PropertySetting *settings_new(void)
{
    PropertySetting *settings = g_new0(PropertySetting, property_count);
    for (int i = 0; i < property_count; i++)
        settings[i].text = property_table[i].default_text;
    return settings;
}

PropertySetting *settings_find(PropertySetting *settings, const char *name)
{
    return &settings[property_find(name, nullptr) - property_table];
}

const char *setting_format_quantity(double value, Unit unit)
{
    return g_intern_string(units_serialize(value, unit, 15).text);
}

const char *setting_format_wiring(Wiring wiring)
{
    return property_find("mpi/wiring", nullptr)->choices[wiring - 1];
}

char *setting_format_origin(const PropertySetting *setting)
{
    if (setting->source == SOURCE_DEFAULT)
        return g_strdup("default");
    if (!setting->element)
        return g_strdup(setting->label);
    g_autofree char *location = xml_format_location(setting->element);
    return setting->label ? g_strdup_printf("%s, %s", location, setting->label)
                          : g_steal_pointer(&location);
}
