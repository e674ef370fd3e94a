#include "sim/platform/platform_writer.h"

GString *platform_writer_begin(const char *comment, int core_count, const char *bandwidth,
                               const char *latency)
{
    GString *text = g_string_new(nullptr);
    g_string_printf(text,
                    "<?xml version=\"1.0\"?>\n"
                    "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
                    "<platform version=\"4.1\">\n"
                    "  <!-- %s -->\n"
                    "  <cluster id=\"cluster\" prefix=\"node\" suffix=\"\" radical=\"0-1\" "
                    "core=\"%d\" speed=\"1Gf\"\n"
                    "           bw=\"%s\" lat=\"%s\">\n",
                    comment, core_count, bandwidth, latency);
    return text;
}

void platform_writer_add_comment(GString *text, const char *comment)
{
    g_string_append_printf(text, "\n    <!-- %s -->\n", comment);
}

void platform_writer_add_property(GString *text, const char *name, const char *value)
{
    g_autofree char *line =
        g_markup_printf_escaped("    <prop id=\"%s\" value=\"%s\"/>\n", name, value);
    g_string_append(text, line);
}

void platform_writer_end(GString *text)
{
    g_string_append(text, "  </cluster>\n</platform>\n");
}
