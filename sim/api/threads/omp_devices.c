/* OpenMP's device routines. The host is the only device, with the numbers 0 and
 * omp_initial_device. */
#include <string.h>

#include "sim/api/threads/omp_fortran.h"
#include "sim/runtime/failure/crash.h"
#include "sim/runtime/memory/heap.h"
#include "sim/threads/omp/region.h"
#include "sim/threads/omp/task.h"

OMP_GETTER(omp_get_num_devices, 0)
OMP_GETTER(omp_get_initial_device, 0)
OMP_GETTER(omp_get_device_num, 0)
OMP_GETTER(omp_is_initial_device, true)
OMP_GETTER(omp_get_default_device, member->scope->controls.device)
OMP_SETTER(omp_set_default_device, device,
           if (device != OMP_DEFAULT_DEVICE) member->scope->controls.device = device)

static bool is_host(int device)
{
    if (device == OMP_DEFAULT_DEVICE)
        device = omp_get_default_device();
    return device == 0 || device == OMP_INITIAL_DEVICE;
}

OMP_FUNCTION(void *, omp_target_alloc, (size_t bytes, int device))
{
    return is_host(device) ? heap_allocate(bytes) : nullptr;
}

OMP_FUNCTION(void, omp_target_free, (void *block, int device))
{
    if (is_host(device))
        heap_free(block);
}

OMP_QUERY(omp_target_is_present, ([[maybe_unused]] const void *address, int device),
          is_host(device))
OMP_QUERY(omp_target_is_accessible,
          ([[maybe_unused]] const void *address, [[maybe_unused]] size_t bytes, int device),
          is_host(device))

OMP_FUNCTION(void *, omp_get_mapped_ptr, (void *address, int device))
{
    return is_host(device) ? address : nullptr;
}

/* Host memory cannot be associated with itself. These two ignore their arguments. */
OMP_QUERY(omp_target_associate_ptr, (void), EINVAL)
OMP_QUERY(omp_target_disassociate_ptr, (void), EINVAL)

/* The arguments of a copy or fill routine. */
typedef struct {
    char *destination;
    const char *source; /* nullptr to fill with `fill_value` */
    size_t bytes;       /* of one element if `dimension_count` is positive */
    int fill_value, dimension_count;
    const size_t *volume, *destination_offsets, *source_offsets, *destination_dimensions,
        *source_dimensions;
} Transfer;

/* Returns the offset in bytes of row `row` of the transfer's volume, within an array of
 * `dimensions`. */
static size_t compute_row_offset(const Transfer *transfer, size_t row, const size_t *offsets,
                                 const size_t *dimensions)
{
    size_t offset = offsets[transfer->dimension_count - 1], stride = 1;
    for (int i = transfer->dimension_count - 2; i >= 0; i--) {
        stride *= dimensions[i + 1];
        offset += (offsets[i] + row % transfer->volume[i]) * stride;
        row /= transfer->volume[i];
    }
    return offset * transfer->bytes;
}

static void copy_rectangle(const Transfer *transfer)
{
    size_t row_count = 1;
    for (int i = 0; i < transfer->dimension_count - 1; i++)
        row_count *= transfer->volume[i];
    for (size_t row = 0; row < row_count; row++)
        memcpy(transfer->destination + compute_row_offset(transfer, row,
                                                          transfer->destination_offsets,
                                                          transfer->destination_dimensions),
               transfer->source + compute_row_offset(transfer, row, transfer->source_offsets,
                                                     transfer->source_dimensions),
               transfer->bytes * transfer->volume[transfer->dimension_count - 1]);
}

static void run_transfer(void *data)
{
    const Transfer *transfer = data;
    if (transfer->dimension_count > 0)
        copy_rectangle(transfer);
    else if (transfer->source)
        memcpy(transfer->destination, transfer->source, transfer->bytes);
    else
        memset(transfer->destination, transfer->fill_value, transfer->bytes);
}

/* The depend objects of an asynchronous routine. */
typedef struct {
    const void *call_site;
    int object_count;
    void *(*objects)[2];
} AsyncCall;

/* Runs `transfer` at once if `call` is nullptr, and otherwise as a deferred task. */
static void start_transfer(Transfer transfer, const AsyncCall *call)
{
    constexpr int HEADER_LENGTH = 5;
    if (!call) {
        run_transfer(&transfer);
        return;
    }
    Thread *thread = thread_enter("an omp_target_*_async routine", call->call_site);
    const int object_count = MAX(call->object_count, 0);
    g_autofree void **dependences = g_new0(void *, HEADER_LENGTH + object_count);
    dependences[1] = GINT_TO_POINTER(object_count);
    for (int i = 0; i < object_count; i++)
        dependences[HEADER_LENGTH + i] = (void *)call->objects[i];
    task_spawn(thread_get_omp_member(thread), &(TaskSpec){ .body = { run_transfer, &transfer },
                                                           .data_bytes = sizeof transfer,
                                                           .data_alignment = alignof(Transfer),
                                                           .deferrable = true,
                                                           .dependences = dependences });
    thread_leave(thread);
}

/* Defines the routine `name` and its asynchronous form. `value` may use `call`. */
#define DEFINE_TRANSFER_ROUTINES(type, name, value, ...)                                   \
    OMP_FUNCTION(type, name, (__VA_ARGS__))                                                \
    {                                                                                      \
        const AsyncCall *call = nullptr;                                                   \
        return value;                                                                      \
    }                                                                                      \
    OMP_FUNCTION(type, name##_async, (__VA_ARGS__, int object_count, void *(*objects)[2])) \
    {                                                                                      \
        const AsyncCall *call = &(AsyncCall){ CALLER, object_count, objects };             \
        return value;                                                                      \
    }

static int start_copy(Transfer transfer, int destination_device, int source_device,
                      const AsyncCall *call)
{
    if (!is_host(destination_device) || !is_host(source_device))
        return EINVAL;
    start_transfer(transfer, call);
    return 0;
}

/* Returns the maximum dimension count if both addresses are nullptr. */
static int start_rectangle_copy(Transfer transfer, int destination_device, int source_device,
                                const AsyncCall *call)
{
    if (!transfer.destination && !transfer.source)
        return INT_MAX;
    if (!transfer.destination || !transfer.source || transfer.dimension_count < 1)
        return EINVAL;
    return start_copy(transfer, destination_device, source_device, call);
}

DEFINE_TRANSFER_ROUTINES(int, omp_target_memcpy,
                         start_copy((Transfer){ destination + destination_offset,
                                                source + source_offset, .bytes = bytes },
                                    destination_device, source_device, call),
                         char *destination, const char *source, size_t bytes,
                         size_t destination_offset, size_t source_offset, int destination_device,
                         int source_device)
DEFINE_TRANSFER_ROUTINES(
    int, omp_target_memcpy_rect,
    start_rectangle_copy((Transfer){ destination, source, element_bytes, 0, dimension_count, volume,
                                     destination_offsets, source_offsets, destination_dimensions,
                                     source_dimensions },
                         destination_device, source_device, call),
    char *destination, const char *source, size_t element_bytes, int dimension_count,
    const size_t *volume, const size_t *destination_offsets, const size_t *source_offsets,
    const size_t *destination_dimensions, const size_t *source_dimensions, int destination_device,
    int source_device)
DEFINE_TRANSFER_ROUTINES(void *, omp_target_memset,
                         start_copy((Transfer){ block, .bytes = bytes, .fill_value = value },
                                    device, device, call) == 0
                             ? block
                             : nullptr,
                         char *block, int value, size_t bytes, int device)

/* Returns 0 on success. As in libgomp, both kinds of pause terminate the thread's workers. */
static int pause_host(Thread *thread)
{
    if (thread_get_omp_member(thread)->team->level > 0 ||
        thread_find_omp(thread)->busy_worker_count > 0)
        return -1;
    region_stop_workers(thread);
    return 0;
}

OMP_CALL(int, omp_pause_resource, omp_pause_resource, ([[maybe_unused]] int kind, int device),
         is_host(device) ? pause_host(thread) : -1)
OMP_CALL(int, omp_pause_resource_all, omp_pause_resource_all, ([[maybe_unused]] int kind),
         pause_host(thread))

OMP_FUNCTION(int, omp_pause_resource_, (const int *kind, const int *device))
{
    return omp_pause_resource(*kind, *device);
}

OMP_FUNCTION(int, omp_pause_resource_all_, (const int *kind))
{
    return omp_pause_resource_all(*kind);
}

#define DEFINE_DEVICE_ONLY(name)                                                       \
    OMP_FUNCTION(void, name, (void))                                                   \
    {                                                                                  \
        crash_reject_call(#name, CALLER, "it requires a device, and nodes have none"); \
    }

DEFINE_DEVICE_ONLY(GOMP_interop)
DEFINE_DEVICE_ONLY(omp_get_num_interop_properties)
DEFINE_DEVICE_ONLY(omp_get_interop_int)
DEFINE_DEVICE_ONLY(omp_get_interop_ptr)
DEFINE_DEVICE_ONLY(omp_get_interop_str)
DEFINE_DEVICE_ONLY(omp_get_interop_str_)
DEFINE_DEVICE_ONLY(omp_get_interop_name)
DEFINE_DEVICE_ONLY(omp_get_interop_name_)
DEFINE_DEVICE_ONLY(omp_get_interop_type_desc)
DEFINE_DEVICE_ONLY(omp_get_interop_type_desc_)
DEFINE_DEVICE_ONLY(omp_get_interop_rc_desc)
DEFINE_DEVICE_ONLY(omp_get_interop_rc_desc_)
DEFINE_DEVICE_ONLY(omp_get_device_from_uid)
DEFINE_DEVICE_ONLY(omp_get_device_from_uid_)
DEFINE_DEVICE_ONLY(omp_get_uid_from_device)
DEFINE_DEVICE_ONLY(omp_get_uid_from_device_)
DEFINE_DEVICE_ONLY(omp_get_uid_from_device_8_)
