#include "sim/api/libraries/virtual_files.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    GStrv names;
    int position;
    struct dirent entry;
} VirtualDirectory;

static GHashTable *open_directories;

int virtual_file_open(const char *text)
{
    const int fd = memfd_create("epsim virtual file", MFD_CLOEXEC);
    if (pwrite(fd, text, strlen(text), 0) == (ssize_t)strlen(text))
        return fd;
    close(fd);
    return -1;
}

DIR *virtual_directory_open(GStrv names)
{
    VirtualDirectory *directory = g_new0(VirtualDirectory, 1);
    directory->names = names;
    if (!open_directories)
        open_directories = g_hash_table_new(nullptr, nullptr);
    g_hash_table_add(open_directories, directory);
    return (DIR *)directory;
}

static VirtualDirectory *find_virtual_directory(DIR *directory)
{
    return open_directories ? g_hash_table_lookup(open_directories, directory) : nullptr;
}

struct dirent *virtual_directory_read(DIR *directory)
{
    VirtualDirectory *self = find_virtual_directory(directory);
    if (!self)
        return PROGRAM_FUNCTION(readdir)(directory);
    if (!self->names[self->position])
        return nullptr;
    g_strlcpy(self->entry.d_name, self->names[self->position++], sizeof self->entry.d_name);
    return &self->entry;
}

void virtual_directory_rewind(DIR *directory)
{
    VirtualDirectory *self = find_virtual_directory(directory);
    if (self)
        self->position = 0;
    else
        PROGRAM_FUNCTION(rewinddir)(directory);
}

int virtual_directory_get_fd(DIR *directory)
{
    if (!find_virtual_directory(directory))
        return dirfd(directory);
    errno = ENOTSUP;
    return -1;
}

int virtual_directory_close(DIR *directory)
{
    VirtualDirectory *self = find_virtual_directory(directory);
    if (!self)
        return PROGRAM_FUNCTION(closedir)(directory);
    g_hash_table_remove(open_directories, self);
    g_strfreev(self->names);
    g_free(self);
    return 0;
}
