/* OpenMP's thread affinity routines. */
#include <string.h>

#include "sim/api/threads/omp_fortran.h"
#include "sim/threads/omp/affinity.h"
#include "sim/threads/omp/places.h"

/* Returns nullptr if `place_num` is out of range. */
static const GArray *find_place(int place_num)
{
    const GPtrArray *places = places_get_list(thread_current->process);
    return (unsigned)place_num < places->len ? places->pdata[place_num] : nullptr;
}

OMP_GETTER(omp_get_proc_bind, process_get_omp_binding(member->thread->process, member->team->level))
OMP_GETTER(omp_get_num_places, places_get_list(member->thread->process)->len)
OMP_GETTER(omp_get_place_num, places_get_assignment(member).place_num)
OMP_GETTER(omp_get_partition_num_places, places_get_assignment(member).place_count)
OMP_INDEXED_GETTER(omp_get_place_num_procs, place_num,
                   find_place(place_num) ? find_place(place_num)->len : 0)

#define DEFINE_PLACE_PROC_IDS(name, Integer, parameter, place_num) \
    OMP_FUNCTION(void, name, (parameter, Integer * cores))         \
    {                                                              \
        const GArray *place = find_place(place_num);               \
        for (unsigned i = 0; place && i < place->len; i++)         \
            cores[i] = g_array_index(place, int, i);               \
    }

DEFINE_PLACE_PROC_IDS(omp_get_place_proc_ids, int, int place_num, place_num)
DEFINE_PLACE_PROC_IDS(omp_get_place_proc_ids_, int32_t, const int32_t *place_num, *place_num)
DEFINE_PLACE_PROC_IDS(omp_get_place_proc_ids_8_, int64_t, const int64_t *place_num,
                      clamp_to_int(*place_num))

#define DEFINE_PARTITION_PLACE_NUMS(name, Integer)                        \
    OMP_FUNCTION(void, name, (Integer * place_nums))                      \
    {                                                                     \
        const PlaceAssignment assignment =                                \
            places_get_assignment(thread_get_omp_member(thread_current)); \
        for (int i = 0; i < assignment.place_count; i++)                  \
            place_nums[i] = assignment.first_place_num + i;               \
    }

DEFINE_PARTITION_PLACE_NUMS(omp_get_partition_place_nums, int)
DEFINE_PARTITION_PLACE_NUMS(omp_get_partition_place_nums_8_, int64_t)
FORTRAN_ALIAS(omp_get_partition_place_nums)

/* Both functions copy as much of `text` as fits in `buffer`, and return the length of `text`. */
static size_t copy_c_string(char *buffer, size_t capacity, const char *text)
{
    return buffer ? g_strlcpy(buffer, text, capacity) : strlen(text);
}

static int copy_fortran_string(char *buffer, size_t capacity, const char *text)
{
    const size_t length = strlen(text);
    for (size_t i = 0; i < capacity; i++)
        buffer[i] = i < length ? text[i] : ' ';
    return (int)length;
}

/* Fortran passes the length of each string after all other arguments. */
OMP_FUNCTION(void, omp_set_affinity_format_, (const char *format, size_t format_length))
{
    ProcessOmp *omp = process_get_omp_settings(thread_current->process);
    g_free(omp->affinity_format);
    omp->affinity_format = g_strndup(format, format_length);
}

OMP_FUNCTION(void, omp_set_affinity_format, (const char *format))
{
    omp_set_affinity_format_(format, strlen(format));
}

OMP_FUNCTION(size_t, omp_get_affinity_format, (char *buffer, size_t capacity))
{
    return copy_c_string(buffer, capacity,
                         process_get_omp_settings(thread_current->process)->affinity_format);
}

OMP_FUNCTION(int, omp_get_affinity_format_, (char *buffer, size_t capacity))
{
    return copy_fortran_string(buffer, capacity,
                               process_get_omp_settings(thread_current->process)->affinity_format);
}

OMP_FUNCTION(size_t, omp_capture_affinity, (char *buffer, size_t capacity, const char *format))
{
    g_autofree char *text = affinity_expand_format(thread_get_omp_member(thread_current), format);
    return copy_c_string(buffer, capacity, text);
}

OMP_FUNCTION(int, omp_capture_affinity_,
             (char *buffer, const char *format, size_t capacity, size_t format_length))
{
    g_autofree char *c_format = g_strndup(format, format_length);
    g_autofree char *text = affinity_expand_format(thread_get_omp_member(thread_current), c_format);
    return copy_fortran_string(buffer, capacity, text);
}

OMP_FUNCTION(void, omp_display_affinity, (const char *format))
{
    affinity_print(thread_get_omp_member(thread_current), format);
}

OMP_FUNCTION(void, omp_display_affinity_, (const char *format, size_t format_length))
{
    g_autofree char *c_format = g_strndup(format, format_length);
    omp_display_affinity(c_format);
}
