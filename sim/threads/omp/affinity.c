#include "sim/threads/omp/affinity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/threads/omp/places.h"
#include "sim/threads/pthread.h"

static const struct {
    char letter;
    const char *name;
} fields[] = {
    { 't', "{team_num}" },
    { 'T', "{num_teams}" },
    { 'L', "{nesting_level}" },
    { 'n', "{thread_num}" },
    { 'N', "{num_threads}" },
    { 'a', "{ancestor_tnum}" },
    { 'H', "{host}" },
    { 'P', "{process_id}" },
    { 'i', "{native_thread_id}" },
    { 'A', "{thread_affinity}" },
};

static unsigned count_members_at_place(const OmpTeam *team, int place_num)
{
    unsigned member_count = 0;
    for (int i = 0; i < team->size; i++)
        member_count += places_get_assignment(&team->members[i]).place_num == place_num;
    return member_count;
}

void affinity_bind_member(const OmpMember *member)
{
    const GPtrArray *places = places_get_list(member->thread->process);
    if (places->len == 0 || !member->team->parent)
        return;
    const int place_num = places_get_assignment(member).place_num;
    GArray *place = places->pdata[place_num];
    OmpThread *omp = thread_find_omp(member->thread);
    if (omp->place == place)
        return;
    omp->place = place;
    pthread_set_affinity(thread_get_pthread(member->thread), place);
    const unsigned member_count = count_members_at_place(member->team, place_num);
    if (member_count > place->len)
        diag_warn_once("OpenMP binds %u threads to a place of %u cores, but simulated threads on "
                       "one core do not slow each other down",
                       member_count, place->len);
}

static void append_core_range(GString *text, int first_core, int last_core)
{
    g_string_append_printf(text, "%s%d", text->len > 0 ? "," : "", first_core);
    if (last_core > first_core)
        g_string_append_printf(text, "-%d", last_core);
}

static char *format_cores(const OmpMember *member)
{
    Process *process = member->thread->process;
    const int place_num = places_get_assignment(member).place_num;
    GString *text = g_string_new(nullptr);
    if (place_num < 0) {
        append_core_range(text, process->slot.first_core,
                          process->slot.first_core + process->slot.core_count - 1);
        return g_string_free(text, false);
    }
    const GArray *place = places_get_list(process)->pdata[place_num];
    const int *cores = (const int *)place->data;
    for (unsigned first = 0, last = 0; last < place->len; last++)
        if (last + 1 == place->len || cores[last + 1] != cores[last] + 1) {
            append_core_range(text, cores[first], cores[last]);
            first = last + 1;
        }
    return g_string_free(text, false);
}

static int get_integer_field(const OmpMember *member, char letter)
{
    const OmpTeam *team = member->team;
    switch (letter) {
    case 't':
        return team->root->league_rank;
    case 'T':
        return team->root->league_size;
    case 'L':
        return team->level;
    case 'n':
        return member->thread_num;
    case 'N':
        return team->size;
    case 'a':
        return team->parent ? team->parent->thread_num : -1;
    default:
        return process_get_pid(member->thread->process);
    }
}

/* `zero_padded_width` applies only to numbers. */
static char *format_field(const OmpMember *member, char letter, int zero_padded_width)
{
    switch (letter) {
    case 'H':
        return g_strdup(member->thread->process->slot.node->name);
    case 'A':
        return format_cores(member);
    case 'i':
        return g_strdup_printf("%#0*" PRIxPTR, zero_padded_width,
                               (uintptr_t)thread_get_pthread(member->thread));
    default:
        return g_strdup_printf("%0*d", zero_padded_width, get_integer_field(member, letter));
    }
}

/* Expands the field "[[[0].]WIDTH]TYPE" at `cursor`. Returns the end of the field, or nullptr if
 * the field is invalid. */
static const char *append_field(GString *text, const OmpMember *member, const char *cursor)
{
    constexpr unsigned MAX_FIELD_WIDTH = 1 << 20;
    const bool zero_padded = g_str_has_prefix(cursor, "0.");
    const bool right_justified = zero_padded || *cursor == '.';
    cursor += zero_padded + right_justified;
    const guint64 width = g_ascii_isdigit(*cursor) ? g_ascii_strtoull(cursor, nullptr, 10) : 0;
    cursor += strspn(cursor, "0123456789");
    for (size_t i = 0; width <= MAX_FIELD_WIDTH && i < G_N_ELEMENTS(fields); i++)
        if (*cursor == fields[i].letter || g_str_has_prefix(cursor, fields[i].name)) {
            g_autofree char *value =
                format_field(member, fields[i].letter, zero_padded ? (int)width : 0);
            g_string_append_printf(text, right_justified ? "%*s" : "%-*s", (int)width, value);
            return cursor + (*cursor == '{' ? strlen(fields[i].name) : 1);
        }
    return nullptr;
}

char *affinity_expand_format(const OmpMember *member, const char *format)
{
    if (!format || !*format)
        format = process_get_omp_settings(member->thread->process)->affinity_format;
    GString *text = g_string_new(nullptr);
    for (const char *cursor = format; *cursor;) {
        if (cursor[0] != '%' || cursor[1] == '%') {
            g_string_append_c(text, *cursor);
            cursor += *cursor == '%' ? 2 : 1;
            continue;
        }
        cursor = append_field(text, member, cursor + 1);
        if (!cursor)
            omp_reject_call("an affinity routine", "the format \"%.80s\" has an invalid field",
                            g_strescape(format, nullptr));
    }
    return g_string_free(text, false);
}

void affinity_print(const OmpMember *member, const char *format)
{
    g_autofree char *text = affinity_expand_format(member, format);
    process_restore_libc_context(member->thread->process);
    fprintf(stderr, "%s\n", text);
}

void affinity_print_if_changed(const OmpMember *member)
{
    OmpThread *omp = thread_find_omp(member->thread);
    if (!omp->printed_affinities)
        omp->printed_affinities = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    void *level = GINT_TO_POINTER(member->team->level);
    char *affinity = affinity_expand_format(member, "%n %N %A");
    if (g_strcmp0(affinity, g_hash_table_lookup(omp->printed_affinities, level)) != 0)
        affinity_print(member, nullptr);
    g_hash_table_insert(omp->printed_affinities, level, affinity);
}
