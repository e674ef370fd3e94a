/* Files and directories that exist only in memory. They stand in for /proc and /sys in libraries
 * that discover the node's hardware. */
#pragma once

#include <dirent.h>
#include <glib.h>

#include "sim/loader/system_symbols.h"

/* The function to which a program's import of `name` is bound: a wrapper or the C library's. */
#define PROGRAM_FUNCTION(name) ((typeof(name) *)system_find_symbol(nullptr, #name, nullptr))

/* Returns a new file descriptor from which `text` can be read, or -1. */
int virtual_file_open(const char *text);

/* Returns a directory with the entries `names`, and takes ownership of `names`. */
DIR *virtual_directory_open(GStrv names);

/* Like readdir(), rewinddir(), dirfd() and closedir(), for virtual and real directories. */
struct dirent *virtual_directory_read(DIR *directory);
void virtual_directory_rewind(DIR *directory);
int virtual_directory_get_fd(DIR *directory);
int virtual_directory_close(DIR *directory);
