#include "sim/mpi/objects/attr.h"

#include "sim/mpi/core/callback.h"

typedef struct {
    Keyval *key;     /* holds a reference */
    void *value;     /* as C sees it */
    bool is_fortran; /* `value` is a GRcBox with the integer that Fortran has set */
} Attribute;

int keyval_create(MpiProcess *mpi, Keyval prototype)
{
    Keyval *key = g_rc_box_dup(sizeof prototype, &prototype);
    key->handle = handle_add(&mpi->handles, HANDLE_KEYVAL, key);
    key->mpi = mpi;
    return handle_to_int(key->handle);
}

Keyval *keyval_find(MpiProcess *mpi, int keyval_id)
{
    return handle_find(&mpi->handles, HANDLE_KEYVAL, handle_from_int(&mpi->handles, keyval_id));
}

static void free_keyval_handle(void *box)
{
    Keyval *key = box;
    handle_remove(&key->mpi->handles, key->handle);
}

static void unref_keyval(Keyval *key)
{
    g_rc_box_release_full(key, free_keyval_handle);
}

void keyval_free(Keyval *key)
{
    if (key->freed)
        return;
    key->freed = true;
    unref_keyval(key);
}

static int get_attribute_count(const Attributes *attributes)
{
    return attributes->entries ? (int)attributes->entries->len : 0;
}

static Attribute *get_attribute(const Attributes *attributes, int index)
{
    return &g_array_index(attributes->entries, Attribute, index);
}

static Attribute *find_attribute(const Attributes *attributes, const Keyval *key)
{
    for (int i = get_attribute_count(attributes) - 1; i >= 0; i--)
        if (get_attribute(attributes, i)->key == key)
            return get_attribute(attributes, i);
    return nullptr;
}

static void *get_value(const Attribute *attribute, bool is_for_fortran)
{
    return attribute->is_fortran && is_for_fortran ? *(void **)attribute->value : attribute->value;
}

static void release_attribute(Attribute attribute)
{
    if (attribute.is_fortran)
        g_rc_box_release(attribute.value);
    unref_keyval(attribute.key);
}

/* Takes ownership of the caller's reference to `key`. */
static void append_attribute(Attributes *attributes, Keyval *key, void *value, bool is_fortran)
{
    if (is_fortran)
        value = g_rc_box_dup(sizeof value, &value);
    if (!attributes->entries)
        attributes->entries = g_array_new(false, false, sizeof(Attribute));
    g_array_append_vals(attributes->entries, &(Attribute){ key, value, is_fortran }, 1);
}

static bool check_callback(Call *call, const char *callback_name, const Keyval *key, int error_code)
{
    if (error_code != MPI_SUCCESS)
        call_fail(call, error_code, "the %s callback of keyval %d returned error code %d",
                  callback_name, handle_to_int(key->handle), error_code);
    return error_code == MPI_SUCCESS;
}

static int run_delete_callback(const Keyval *key, void *handle, void *value)
{
    int key_id = handle_to_int(key->handle), error_code = MPI_SUCCESS;
    if (!key->is_fortran)
        return ((AttributeDelete *)key->on_delete)(handle, key_id, value, key->extra_state);
    ((FortranAttributeDelete *)key->on_delete)(
        &(int){ handle_to_int(handle) }, &key_id, &(MPI_Aint){ (MPI_Aint)value },
        &(MPI_Aint){ (MPI_Aint)key->extra_state }, &error_code);
    return error_code;
}

/* Replaces `*value` with the value for the duplicate object. */
static int run_copy_callback(const Keyval *key, void *handle, void **value, int *should_copy)
{
    int key_id = handle_to_int(key->handle), error_code = MPI_SUCCESS;
    if (!key->is_fortran)
        return ((AttributeCopy *)key->on_copy)(handle, key_id, key->extra_state, *value, value,
                                               should_copy);
    MPI_Aint result = 0;
    ((FortranAttributeCopy *)key->on_copy)(
        &(int){ handle_to_int(handle) }, &key_id, &(MPI_Aint){ (MPI_Aint)key->extra_state },
        &(MPI_Aint){ (MPI_Aint)*value }, &result, should_copy, &error_code);
    *value = (void *)(key->has_integer_values ? (int)result : result);
    return error_code;
}

/* The delete callback may set and delete attributes, so `key` is looked up again after the callback
 * returns. The caller holds a reference to `key`. */
static bool delete_value(Call *call, Attributes *attributes, void *handle, Keyval *key)
{
    Attribute *attribute = find_attribute(attributes, key);
    if (attribute && key->on_delete) {
        void *value = get_value(attribute, key->is_fortran);
        int error_code;
        RUN_AS_PROGRAM(call->thread, error_code = run_delete_callback(key, handle, value));
        if (!check_callback(call, "delete", key, error_code))
            return false;
        attribute = find_attribute(attributes, key);
    }
    if (attribute) {
        release_attribute(*attribute);
        g_array_remove_index(attributes->entries, attribute - get_attribute(attributes, 0));
        if (attributes->entries->len == 0)
            g_clear_pointer(&attributes->entries, g_array_unref);
    }
    return true;
}

bool attributes_delete(Call *call, Attributes *attributes, void *handle, Keyval *key)
{
    (void)g_rc_box_acquire(key);
    const bool deleted = delete_value(call, attributes, handle, key);
    unref_keyval(key);
    return deleted;
}

bool attributes_get(const Call *call, const Attributes *attributes, const Keyval *key,
                    const void **value)
{
    Attribute *attribute = find_attribute(attributes, key);
    if (attribute)
        *value = get_value(attribute, call->is_fortran);
    return attribute != nullptr;
}

void attributes_set(Call *call, Attributes *attributes, void *handle, Keyval *key, void *value)
{
    (void)g_rc_box_acquire(key);
    if (delete_value(call, attributes, handle, key))
        append_attribute(attributes, key, value, call->is_fortran);
    else
        unref_keyval(key);
}

void attributes_clear(Call *call, Attributes *attributes, void *handle)
{
    while (attributes->entries)
        if (!attributes_delete(call, attributes, handle,
                               get_attribute(attributes, get_attribute_count(attributes) - 1)->key))
            return;
}

/* Appends a copy of `attribute` to `destination` if the duplicate object inherits it. */
static void copy_attribute(Call *call, void *handle, const Attribute *attribute,
                           Attributes *destination)
{
    Keyval *key = attribute->key;
    void *value = get_value(attribute, key->is_fortran);
    int error_code = MPI_SUCCESS, should_copy = key->on_copy == (void *)MPI_COMM_DUP_FN;
    if (key->on_copy && !should_copy)
        RUN_AS_PROGRAM(call->thread,
                       error_code = run_copy_callback(key, handle, &value, &should_copy));
    if (!check_callback(call, "copy", key, error_code) || !should_copy)
        return;
    if (!key->is_fortran && value == attribute->value)
        append_attribute(destination, g_rc_box_acquire(key), get_value(attribute, true),
                         attribute->is_fortran);
    else
        append_attribute(destination, g_rc_box_acquire(key), value, key->is_fortran);
}

void attributes_copy(Call *call, const Attributes *source, void *handle, Attributes *destination)
{
    if (!source->entries)
        return;
    /* Callbacks may modify `source`, so the loop iterates over a snapshot. */
    const Attributes snapshot = { g_array_copy(source->entries) };
    for (int i = 0; i < get_attribute_count(&snapshot); i++) {
        const Attribute *attribute = get_attribute(&snapshot, i);
        (void)g_rc_box_acquire(attribute->key);
        if (attribute->is_fortran)
            (void)g_rc_box_acquire(attribute->value);
    }
    for (int i = 0; i < get_attribute_count(&snapshot); i++) {
        if (!call_has_failed(call))
            copy_attribute(call, handle, get_attribute(&snapshot, i), destination);
        release_attribute(*get_attribute(&snapshot, i));
    }
    g_array_unref(snapshot.entries);
}
