#include "sim/sweep/journal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/sweep/fingerprint.h"

/* Each line holds a result and the stamps (size and ctime) of the argument files at the time of
 * writing. */
struct SweepJournal {
    char *path;
    FILE *stream;
    json_t *file_stamps; /* by file name */
    json_t *previous_results;
};

/* These variables differ between logins or batch jobs and do not affect a program. */
static bool is_session_variable(const char *variable)
{
    return g_regex_match_simple(
        "^(_=|SHLVL=|OLDPWD=|STY=|DISPLAY=|COLUMNS=|LINES=|TMPDIR=|HOSTNAME=|"
        "TERM|TMUX|WINDOW|SSH_|XDG_|DBUS_|KRB5|SLURM|PBS_|LSB_|FLUX_)",
        variable, G_REGEX_RAW, 0);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *build_journal_path(const char *identity)
{
    g_autofree char *working_directory = g_get_current_dir();
    g_autoptr(GString) key_text = g_string_new(nullptr);
    g_string_printf(key_text, "%s\n%s", identity, working_directory);
    g_auto(GStrv) variables = g_get_environ();
    qsort(variables, g_strv_length(variables), sizeof *variables, compare_strings);
    for (char **variable = variables; *variable; variable++)
        if (!is_session_variable(*variable))
            g_string_append_printf(key_text, "\n%s", *variable);

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key_text->str, -1);
    g_autofree char *directory = g_build_filename(g_get_user_cache_dir(), "epsim", nullptr);
    g_mkdir_with_parents(directory, 0700);
    return g_strdup_printf("%s/sweep-%s.jsonl", directory, digest);
}

/* Returns the length of the valid prefix in bytes; a signal may have truncated the last line. */
static long read_previous_results(SweepJournal *journal)
{
    long valid_bytes = 0;
    g_autoptr(json_t) last_entry = nullptr;
    json_t *entry;
    while ((entry = json_loadf(journal->stream, JSON_DISABLE_EOF_CHECK, nullptr))) {
        json_t *stamps = result_get_value(entry, "result.rank.stamps");
        if (stamps && !fingerprint_find_changed_file(stamps))
            json_array_append(journal->previous_results, json_object_get(entry, "result"));
        valid_bytes = ftell(journal->stream);
        json_decref(last_entry);
        last_entry = entry;
    }
    if (!fingerprint_find_changed_file(json_object_get(last_entry, "stamps")))
        return valid_bytes;
    json_array_clear(journal->previous_results);
    return 0;
}

static void disable_journal(SweepJournal *journal)
{
    diag_warn_once("this sweep cannot resume if interrupted: %s: %s", journal->path,
                   g_strerror(errno));
    g_clear_pointer(&journal->stream, fclose);
}

SweepJournal *journal_open(const char *identity, char *const *argument_files, bool discard_previous)
{
    SweepJournal *journal = g_new0(SweepJournal, 1);
    journal->path = build_journal_path(identity);
    journal->previous_results = json_array();
    journal->file_stamps = fingerprint_read_stamps(argument_files);

    journal->stream = fopen(journal->path, "a+e");
    const int fd = journal->stream ? fileno(journal->stream) : -1;
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        g_clear_pointer(&journal->stream, fclose); /* another process runs the same sweep */
    else if (fd < 0 || ftruncate(fd, discard_previous ? 0 : read_previous_results(journal)) != 0 ||
             fseek(journal->stream, 0, SEEK_END) != 0)
        disable_journal(journal);
    return journal;
}

const json_t *journal_get_previous_results(const SweepJournal *journal)
{
    return journal->previous_results;
}

void journal_append_result(SweepJournal *journal, const json_t *result)
{
    if (!journal->stream)
        return;
    for (const char *key; (key = fingerprint_find_changed_file(journal->file_stamps));)
        json_object_del(journal->file_stamps, key);
    g_autoptr(json_t) entry =
        json_pack("{sO sO}", "stamps", journal->file_stamps, "result", result);
    fputc('\n', journal->stream);
    if (json_dumpf(entry, journal->stream, JSON_COMPACT) != 0 || fflush(journal->stream) != 0)
        disable_journal(journal);
}

void journal_close(SweepJournal *journal, bool is_complete)
{
    if (journal->stream && (is_complete || ftell(journal->stream) == 0))
        unlink(journal->path);
    g_clear_pointer(&journal->stream, fclose);
    g_free(journal->path);
    json_decref(journal->file_stamps);
    json_decref(journal->previous_results);
    g_free(journal);
}
