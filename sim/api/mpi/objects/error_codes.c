/* Error classes, codes and strings. These functions may be called before initialization and after
 * finalization. */
#include "sim/mpi/objects/error_codes.h"

#include <string.h>

#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/entry.h"

/* Returns the error class of `code`. */
static int check_error_code(Call *call, int code)
{
    const int error_class = error_code_get_class(call->mpi, code);
    if (error_class == MPI_UNDEFINED)
        call_fail(call, MPI_ERR_ARG, "errorcode is %d, which is not an error code", code);
    return error_class;
}

static UserError *check_user_error(Call *call, int code)
{
    UserError *user_error = error_code_find_user_error(call->mpi, code);
    if (!user_error)
        call_fail(call, MPI_ERR_ARG, "%d is not a user-defined error class or code", code);
    return user_error;
}

static void get_string(Call *call, int code, char *string, int *resultlen)
{
    check_error_code(call, code);
    g_autofree char *text = error_code_get_string(call->mpi, code);
    store_string(call, string, resultlen, MPI_MAX_ERROR_STRING, text);
}

static void add_class(Call *call, int *errorclass)
{
    CHECK_POINTER(call, errorclass);
    if (!call_has_failed(call))
        *errorclass = error_code_add(call->mpi, MPI_UNDEFINED);
}

static void add_code(Call *call, int error_class, int *errorcode)
{
    if (error_class <= MPI_SUCCESS || error_code_get_class(call->mpi, error_class) != error_class)
        call_fail(call, MPI_ERR_ARG, "errorclass is %d, which is not an error class", error_class);
    CHECK_POINTER(call, errorcode);
    if (!call_has_failed(call))
        *errorcode = error_code_add(call->mpi, error_class);
}

static void add_string(Call *call, int code, const char *string)
{
    UserError *user_error = check_user_error(call, code);
    CHECK_POINTER(call, string);
    if (string && strlen(string) >= MPI_MAX_ERROR_STRING)
        call_fail(call, MPI_ERR_ARG, "string does not fit in MPI_MAX_ERROR_STRING characters");
    if (call_has_failed(call))
        return;
    g_free(user_error->text);
    user_error->text = g_strdup(string);
}

static void remove_string(Call *call, int code)
{
    UserError *user_error = check_user_error(call, code);
    if (user_error && !user_error->text)
        call_fail(call, MPI_ERR_ARG, "errorcode is %d, which has no string", code);
    else if (user_error)
        g_clear_pointer(&user_error->text, g_free);
}

static void remove_user_error(Call *call, int code, bool is_class)
{
    const UserError *user_error = check_user_error(call, code);
    if (!user_error)
        return;
    if ((user_error->error_class == code) != is_class)
        call_fail(call, MPI_ERR_ARG, "%s is %d, which is an error %s",
                  is_class ? "errorclass" : "errorcode", code, is_class ? "code" : "class");
    else if (user_error->text || user_error->code_count > 0)
        call_fail(call, MPI_ERR_ARG, "%s is %d, which still has %s",
                  is_class ? "errorclass" : "errorcode", code,
                  user_error->text ? "an error string" : "error codes");
    else
        error_code_remove(call->mpi, code);
}

ENTRY_ANY_TIME(MPI_Error_class, (int errorcode, int *errorclass),
               store_int(call, errorclass, check_error_code(call, errorcode)))
ENTRY_ANY_TIME(MPI_Error_string, (int errorcode, char *string, int *resultlen),
               get_string(call, errorcode, string, resultlen))
ENTRY_ANY_TIME(MPI_Add_error_class, (int *errorclass), add_class(call, errorclass))
ENTRY_ANY_TIME(MPI_Add_error_code, (int errorclass, int *errorcode),
               add_code(call, errorclass, errorcode))
ENTRY_ANY_TIME(MPI_Add_error_string, (int errorcode, const char *string),
               add_string(call, errorcode, string))
ENTRY_ANY_TIME(MPI_Remove_error_class, (int errorclass), remove_user_error(call, errorclass, true))
ENTRY_ANY_TIME(MPI_Remove_error_code, (int errorcode), remove_user_error(call, errorcode, false))
ENTRY_ANY_TIME(MPI_Remove_error_string, (int errorcode), remove_string(call, errorcode))
