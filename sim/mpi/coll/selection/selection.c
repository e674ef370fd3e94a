#include "sim/mpi/coll/selection/selection.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/mpi/coll/collectives.h"

const Collective *const coll_selectable[] = {
    &coll_allgather,      &coll_allgatherv,
    &coll_allreduce,      &coll_alltoall,
    &coll_alltoallv,      &coll_alltoallw,
    &coll_barrier,        &coll_bcast,
    &coll_exscan,         &coll_gather,
    &coll_gatherv,        &coll_reduce,
    &coll_reduce_scatter, &coll_reduce_scatter_block,
    &coll_scan,           &coll_scatter,
    &coll_scatterv,       nullptr,
};

/* Returns the text after the `=` if `selection` names `collective`, otherwise nullptr. */
static const char *parse_algorithm_name(const Collective *collective, const char *selection)
{
    const char *equals = strchr(selection, '=');
    const size_t length = strlen(collective->name);
    if (g_ascii_strncasecmp(selection, "MPI_", 4) == 0)
        selection += 4;
    const bool is_match = equals && (size_t)(equals - selection) == length &&
                          g_ascii_strncasecmp(selection, collective->name, length) == 0;
    return is_match ? equals + 1 : nullptr;
}

static void append_name(GString *list, const char *name)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
}

const CollAlgorithm *coll_find_algorithm(const Collective *collective, const char *name,
                                         GError **error)
{
    for (const CollAlgorithm *algorithm = collective->algorithms; algorithm->name; algorithm++)
        if (g_ascii_strcasecmp(algorithm->name, name) == 0)
            return algorithm;
    g_autoptr(GString) names = g_string_new(nullptr);
    for (const CollAlgorithm *algorithm = collective->algorithms; algorithm->name; algorithm++)
        append_name(names, algorithm->name);
    diag_fail(error, "%s has no algorithm '%s'; valid algorithms: %s", collective->name, name,
              names->str);
    return nullptr;
}

static char *format_collective_names(void)
{
    GString *names = g_string_new(nullptr);
    for (const Collective *const *collective = coll_selectable; *collective; collective++)
        append_name(names, (*collective)->name);
    return g_string_free(names, false);
}

const Collective *coll_find_collective(const char *name, GError **error)
{
    for (const Collective *const *collective = coll_selectable; *collective; collective++)
        if (g_ascii_strcasecmp((*collective)->name, name) == 0)
            return *collective;
    g_autofree char *names = format_collective_names();
    diag_fail(error, "'%.40s' is not one of %s", name, names);
    return nullptr;
}

bool coll_validate_selection(const char *selection, GError **error)
{
    for (const Collective *const *collective = coll_selectable; *collective; collective++) {
        const char *name = parse_algorithm_name(*collective, selection);
        if (name)
            return coll_find_algorithm(*collective, name, error) != nullptr;
    }
    g_autofree char *names = format_collective_names();
    return diag_fail(error, "'%s' is not COLLECTIVE=ALGORITHM, where COLLECTIVE is one of %s",
                     selection, names);
}

const CollAlgorithm *coll_get_selected_algorithm(const Collective *collective,
                                                 char *const *selections)
{
    const CollAlgorithm *selected = nullptr;
    for (; selections && *selections; selections++) {
        const char *name = parse_algorithm_name(collective, *selections);
        if (name)
            selected = coll_find_algorithm(collective, name, nullptr);
    }
    return selected;
}
