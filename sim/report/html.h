/* Formats HTML with escaped values. */
#pragma once

#include <glib.h>

/* Like g_string_append_printf(), with each argument escaped. */
void html_append_escaped(GString *html, const char *format, ...) G_GNUC_PRINTF(2, 3);
