/* Info objects. These functions may be called before initialization and after finalization. */
#include <string.h>

#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"

static void check_key(Call *call, const char *key)
{
    if (!key || !*key)
        call_fail(call, MPI_ERR_INFO_KEY, "key is %s", key ? "empty" : "NULL");
    else if (strnlen(key, MPI_MAX_INFO_KEY) == MPI_MAX_INFO_KEY)
        call_fail(call, MPI_ERR_INFO_KEY, "key does not fit in MPI_MAX_INFO_KEY characters");
}

static Info *check_writable_info(Call *call, MPI_Info handle)
{
    if (handle == MPI_INFO_ENV)
        call_fail(call, MPI_ERR_INFO, "info is MPI_INFO_ENV, which is read-only");
    return check_info(call, handle);
}

static void duplicate_info(Call *call, const Info *original, MPI_Info *info)
{
    CHECK_POINTER(call, info);
    if (!call_has_failed(call))
        *info = info_create_handle(call->mpi, info_dup(original));
}

static void free_info(Call *call, MPI_Info *info)
{
    CHECK_POINTER(call, info);
    Info *object = info ? check_writable_info(call, *info) : nullptr;
    if (call_has_failed(call))
        return;
    info_free(object);
    handle_remove(&call->mpi->handles, *info);
    *info = MPI_INFO_NULL;
}

static void set_value(Call *call, MPI_Info handle, const char *key, const char *value)
{
    Info *info = check_writable_info(call, handle);
    check_key(call, key);
    if (!value || strlen(value) > MPI_MAX_INFO_VAL)
        call_fail(call, MPI_ERR_INFO_VALUE, "value is %s",
                  value ? "longer than MPI_MAX_INFO_VAL" : "NULL");
    if (!call_has_failed(call))
        info_set(info, key, value);
}

static void delete_key(Call *call, MPI_Info handle, const char *key)
{
    Info *info = check_writable_info(call, handle);
    check_key(call, key);
    if (!call_has_failed(call) && !info_delete(info, key))
        call_fail(call, MPI_ERR_INFO_NOKEY, "key is \"%s\", which is not set", key);
}

/* Sets `*flag` and returns the value of `key`, or nullptr if `key` is not set or the call has
 * failed. */
static const char *find_value(Call *call, MPI_Info handle, const char *key, int *flag)
{
    const Info *info = check_info(call, handle);
    check_key(call, key);
    CHECK_POINTER(call, flag);
    if (call_has_failed(call))
        return nullptr;
    const char *value = info_get(info, key);
    *flag = value != nullptr;
    return value;
}

static void get_value(Call *call, MPI_Info info, const char *key, int valuelen, char *value,
                      int *flag)
{
    check_non_negative(call, valuelen, "valuelen");
    CHECK_POINTER(call, value);
    const char *stored_value = find_value(call, info, key, flag);
    if (stored_value)
        g_strlcpy(value, stored_value, (size_t)valuelen + 1);
}

static void get_string(Call *call, MPI_Info info, const char *key, int *buflen, char *value,
                       int *flag)
{
    CHECK_POINTER(call, buflen);
    CHECK_ARRAY(call, value, buflen ? *buflen : 0);
    const char *stored_value = find_value(call, info, key, flag);
    if (!stored_value || !buflen)
        return;
    if (*buflen > 0)
        g_strlcpy(value, stored_value, *buflen);
    *buflen = (int)strlen(stored_value) + 1;
}

static void get_value_length(Call *call, MPI_Info info, const char *key, int *valuelen, int *flag)
{
    CHECK_POINTER(call, valuelen);
    const char *stored_value = find_value(call, info, key, flag);
    if (stored_value)
        *valuelen = (int)strlen(stored_value);
}

static void get_nth_key(Call *call, MPI_Info handle, int n, char *key)
{
    const Info *info = check_info(call, handle);
    CHECK_POINTER(call, key);
    if (n < 0 || n >= info_get_key_count(info))
        call_fail(call, MPI_ERR_ARG, "n is %d, but info has %d keys", n, info_get_key_count(info));
    if (!call_has_failed(call))
        g_strlcpy(key, info_get_nth_key(info, n), MPI_MAX_INFO_KEY);
}

ENTRY_ANY_TIME(MPI_Info_create, (MPI_Info * info), duplicate_info(call, nullptr, info))
ENTRY_ANY_TIME(MPI_Info_create_env,
               ([[maybe_unused]] int argc, [[maybe_unused]] char *argv[], MPI_Info *info),
               duplicate_info(call, info_get_env(call->mpi), info))
ENTRY_ANY_TIME(MPI_Info_dup, (MPI_Info info, MPI_Info *newinfo),
               duplicate_info(call, check_info(call, info), newinfo))
ENTRY_ANY_TIME(MPI_Info_free, (MPI_Info * info), free_info(call, info))
ENTRY_ANY_TIME(MPI_Info_set, (MPI_Info info, const char *key, const char *value),
               set_value(call, info, key, value))
ENTRY_ANY_TIME(MPI_Info_delete, (MPI_Info info, const char *key), delete_key(call, info, key))
ENTRY_ANY_TIME(MPI_Info_get, (MPI_Info info, const char *key, int valuelen, char *value, int *flag),
               get_value(call, info, key, valuelen, value, flag))
ENTRY_ANY_TIME(MPI_Info_get_string,
               (MPI_Info info, const char *key, int *buflen, char *value, int *flag),
               get_string(call, info, key, buflen, value, flag))
ENTRY_ANY_TIME(MPI_Info_get_valuelen, (MPI_Info info, const char *key, int *valuelen, int *flag),
               get_value_length(call, info, key, valuelen, flag))
ENTRY_ANY_TIME(MPI_Info_get_nkeys, (MPI_Info info, int *nkeys),
               store_int(call, nkeys, info_get_key_count(check_info(call, info))))
ENTRY_ANY_TIME(MPI_Info_get_nthkey, (MPI_Info info, int n, char *key),
               get_nth_key(call, info, n, key))
