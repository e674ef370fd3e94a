/* Prints platforms and properties for `epsim platform`. */
#pragma once

#include "sim/platform/platform.h"

/* Print the header and one row of `epsim platform list`. */
void platform_print_list_header(void);
void platform_print_list_row(const Platform *platform);

/* Prints the hosts and network of `platform`, and the value and origin of every property of each
 * node type. */
void platform_print_details(const Platform *platform);

/* Prints each property with its default value and description. */
void platform_print_properties(void);
