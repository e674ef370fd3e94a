/* Keys and attributes of communicators, windows and datatypes. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/datatype/handles.h"
#include "sim/mpi/objects/error_codes.h"

/* An object that has attributes. */
typedef struct {
    HandleKind kind;
    void *handle;
    void *object;           /* the Comm or Window, for predefined attributes */
    Attributes *attributes; /* nullptr if the handle is invalid */
} AttributeOwner;

static AttributeOwner check_comm_owner(Call *call, MPI_Comm handle)
{
    Comm *comm = check_comm(call, handle);
    return (AttributeOwner){ HANDLE_COMM, handle, comm, comm ? &comm->attributes : nullptr };
}

static AttributeOwner check_window_owner(Call *call, MPI_Win handle)
{
    Window *window = check_window(call, handle);
    return (AttributeOwner){ HANDLE_WIN, handle, window, window ? &window->attributes : nullptr };
}

static AttributeOwner check_type_owner(Call *call, MPI_Datatype handle)
{
    Datatype *type = check_datatype(call, handle);
    return (AttributeOwner){ HANDLE_DATATYPE, handle, nullptr,
                             type ? datatype_get_attributes(call->mpi, type) : nullptr };
}

/* Returns the total core count of the nodes, or the number of launched processes if that is
 * larger. */
static const int *get_universe_size(const Simulation *simulation)
{
    static int size;
    if (size == 0) {
        const Machine *machine = simulation->machine;
        for (int i = 0; i < machine->node_count; i++)
            size += machine->nodes[i].params->core_count;
        size = MAX(size, simulation->config->process_count);
    }
    return &size;
}

/* Returns nullptr if the attribute `key` is not set on `comm`. Only MPI_TAG_UB is set on every
 * communicator; the other keys describe the world model, and are not set on communicators of a new
 * endpoint or of a session. */
static const int *get_predefined_comm_attribute(MpiProcess *mpi, const Comm *comm, int key)
{
    static const int tag_ub = TAG_UPPER_BOUND, io = MPI_ANY_SOURCE, host = MPI_PROC_NULL,
                     wtime_is_global = 1;
    if (key == MPI_TAG_UB)
        return &tag_ub;
    if (!mpi->world || comm->session != mpi->world_session || comm->endpoint != mpi->endpoint)
        return nullptr;
    switch (key) {
    case MPI_IO:
        return &io;
    case MPI_HOST:
        return &host;
    case MPI_WTIME_IS_GLOBAL:
        return &wtime_is_global;
    case MPI_APPNUM:
        return &mpi->process->appnum;
    case MPI_LASTUSEDCODE:
        return error_code_get_last_used(mpi);
    default:
        return get_universe_size(mpi->process->simulation);
    }
}

static const void *get_predefined_window_attribute(const Window *window, int key)
{
    switch (key) {
    case MPI_WIN_BASE:
        return window->local_region->base;
    case MPI_WIN_DISP_UNIT:
        return &window->disp_unit;
    case MPI_WIN_SIZE:
        return &window->local_region->size_bytes;
    case MPI_WIN_CREATE_FLAVOR:
        return &window->flavor;
    default:
        return &window->model;
    }
}

/* Returns true if the attribute `keyval` is set. */
static bool find_attribute(Call *call, AttributeOwner owner, int keyval, const void **value)
{
    if (owner.kind == HANDLE_COMM && keyval >= MPI_TAG_UB && keyval <= MPI_UNIVERSE_SIZE) {
        *value = get_predefined_comm_attribute(call->mpi, owner.object, keyval);
        if (!*value)
            return false;
    } else if (owner.kind == HANDLE_WIN && keyval >= MPI_WIN_BASE && keyval <= MPI_WIN_MODEL) {
        *value = get_predefined_window_attribute(owner.object, keyval);
    } else {
        return attributes_get(call, owner.attributes, check_keyval(call, keyval, owner.kind),
                              value);
    }
    /* Where C gets the address of a predefined integer, Fortran gets the integer. */
    if (call->is_fortran && keyval != MPI_WIN_BASE)
        *value =
            (void *)(keyval == MPI_WIN_SIZE ? *(const MPI_Aint *)*value : *(const int *)*value);
    return true;
}

static void get_attribute(Call *call, AttributeOwner owner, int keyval, void *attribute_val,
                          int *flag)
{
    CHECK_POINTER(call, attribute_val);
    CHECK_POINTER(call, flag);
    if (!owner.attributes || call_has_failed(call))
        return;
    const void *value;
    *flag = find_attribute(call, owner, keyval, &value);
    if (*flag)
        *(const void **)attribute_val = value;
}

static void set_attribute(Call *call, AttributeOwner owner, int keyval, void *value)
{
    Keyval *key = check_keyval(call, keyval, owner.kind);
    if (!call_has_failed(call))
        attributes_set(call, owner.attributes, owner.handle, key, value);
}

static void delete_attribute(Call *call, AttributeOwner owner, int keyval)
{
    Keyval *key = check_keyval(call, keyval, owner.kind);
    if (!call_has_failed(call))
        attributes_delete(call, owner.attributes, owner.handle, key);
}

static void create_keyval(Call *call, HandleKind kind, void *copy_fn, void *delete_fn,
                          void *extra_state, int *keyval)
{
    CHECK_POINTER(call, keyval);
    if (!call_has_failed(call))
        *keyval = keyval_create(call->mpi, (Keyval){ .kind = kind,
                                                     .on_copy = copy_fn,
                                                     .on_delete = delete_fn,
                                                     .extra_state = extra_state,
                                                     .is_fortran = call->is_fortran,
                                                     .has_integer_values = g_str_equal(
                                                         call->name, "MPI_Keyval_create") });
}

static void free_keyval(Call *call, HandleKind kind, int *keyval)
{
    CHECK_POINTER(call, keyval);
    Keyval *key = keyval ? check_keyval(call, *keyval, kind) : nullptr;
    if (!key || call_has_failed(call))
        return;
    keyval_free(key);
    *keyval = MPI_KEYVAL_INVALID;
}

ENTRY(MPI_Keyval_create,
      (MPI_Copy_function * copy_fn, MPI_Delete_function *delete_fn, int *keyval, void *extra_state),
      create_keyval(call, HANDLE_COMM, copy_fn, delete_fn, extra_state, keyval))
ENTRY(MPI_Keyval_free, (int *keyval), free_keyval(call, HANDLE_COMM, keyval))
ENTRY(MPI_Comm_create_keyval,
      (MPI_Comm_copy_attr_function * comm_copy_attr_fn,
       MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *comm_keyval, void *extra_state),
      create_keyval(call, HANDLE_COMM, comm_copy_attr_fn, comm_delete_attr_fn, extra_state,
                    comm_keyval))
ENTRY(MPI_Comm_free_keyval, (int *comm_keyval), free_keyval(call, HANDLE_COMM, comm_keyval))
ENTRY(MPI_Win_create_keyval,
      (MPI_Win_copy_attr_function * win_copy_attr_fn,
       MPI_Win_delete_attr_function *win_delete_attr_fn, int *win_keyval, void *extra_state),
      create_keyval(call, HANDLE_WIN, win_copy_attr_fn, win_delete_attr_fn, extra_state,
                    win_keyval))
ENTRY(MPI_Win_free_keyval, (int *win_keyval), free_keyval(call, HANDLE_WIN, win_keyval))
ENTRY(MPI_Type_create_keyval,
      (MPI_Type_copy_attr_function * type_copy_attr_fn,
       MPI_Type_delete_attr_function *type_delete_attr_fn, int *type_keyval, void *extra_state),
      create_keyval(call, HANDLE_DATATYPE, type_copy_attr_fn, type_delete_attr_fn, extra_state,
                    type_keyval))
ENTRY(MPI_Type_free_keyval, (int *type_keyval), free_keyval(call, HANDLE_DATATYPE, type_keyval))

ENTRY(MPI_Attr_get, (MPI_Comm comm, int keyval, void *attribute_val, int *flag),
      get_attribute(call, check_comm_owner(call, comm), keyval, attribute_val, flag))
ENTRY(MPI_Attr_put, (MPI_Comm comm, int keyval, void *attribute_val),
      set_attribute(call, check_comm_owner(call, comm), keyval, attribute_val))
ENTRY(MPI_Attr_delete, (MPI_Comm comm, int keyval),
      delete_attribute(call, check_comm_owner(call, comm), keyval))

ENTRY(MPI_Comm_get_attr, (MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag),
      get_attribute(call, check_comm_owner(call, comm), comm_keyval, attribute_val, flag))
ENTRY(MPI_Comm_set_attr, (MPI_Comm comm, int comm_keyval, void *attribute_val),
      set_attribute(call, check_comm_owner(call, comm), comm_keyval, attribute_val))
ENTRY(MPI_Comm_delete_attr, (MPI_Comm comm, int comm_keyval),
      delete_attribute(call, check_comm_owner(call, comm), comm_keyval))

ENTRY(MPI_Win_get_attr, (MPI_Win win, int win_keyval, void *attribute_val, int *flag),
      get_attribute(call, check_window_owner(call, win), win_keyval, attribute_val, flag))
ENTRY(MPI_Win_set_attr, (MPI_Win win, int win_keyval, void *attribute_val),
      set_attribute(call, check_window_owner(call, win), win_keyval, attribute_val))
ENTRY(MPI_Win_delete_attr, (MPI_Win win, int win_keyval),
      delete_attribute(call, check_window_owner(call, win), win_keyval))

ENTRY(MPI_Type_get_attr, (MPI_Datatype datatype, int type_keyval, void *attribute_val, int *flag),
      get_attribute(call, check_type_owner(call, datatype), type_keyval, attribute_val, flag))
ENTRY(MPI_Type_set_attr, (MPI_Datatype datatype, int type_keyval, void *attribute_val),
      set_attribute(call, check_type_owner(call, datatype), type_keyval, attribute_val))
ENTRY(MPI_Type_delete_attr, (MPI_Datatype datatype, int type_keyval),
      delete_attribute(call, check_type_owner(call, datatype), type_keyval))
