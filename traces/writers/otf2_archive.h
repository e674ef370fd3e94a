/* An OTF2 archive that is written in a temporary directory, and replaces DIRECTORY/traces.otf2,
 * traces.def and traces/ only when it is complete. */
#pragma once

#include <glib.h>
#include <otf2/otf2.h>

typedef struct Otf2Archive Otf2Archive;

/* Creates `directory` if it does not exist. Returns nullptr and sets `error` on failure. */
Otf2Archive *otf2_archive_open(const char *directory, GError **error);

/* Calls on the handle need no error checks: otf2_archive_commit() reports failures. */
OTF2_Archive *otf2_archive_get_handle(const Otf2Archive *archive);

/* Both free `archive`. After a failure, or a discard, an earlier archive is unchanged. */
bool otf2_archive_commit(Otf2Archive *archive, GError **error);
void otf2_archive_discard(Otf2Archive *archive);
