#include "sim/mpi/objects/error_codes.h"

#define ERROR_CLASS(constant, description) [constant] = { #constant, description }

static const struct {
    const char *name, *description;
} error_classes[] = {
    ERROR_CLASS(MPI_SUCCESS, "no error"),
    ERROR_CLASS(MPI_ERR_BUFFER, "invalid buffer pointer"),
    ERROR_CLASS(MPI_ERR_COUNT, "invalid count"),
    ERROR_CLASS(MPI_ERR_TYPE, "invalid datatype"),
    ERROR_CLASS(MPI_ERR_TAG, "invalid tag"),
    ERROR_CLASS(MPI_ERR_COMM, "invalid communicator"),
    ERROR_CLASS(MPI_ERR_RANK, "invalid rank"),
    ERROR_CLASS(MPI_ERR_REQUEST, "invalid request"),
    ERROR_CLASS(MPI_ERR_ROOT, "invalid root"),
    ERROR_CLASS(MPI_ERR_GROUP, "invalid group"),
    ERROR_CLASS(MPI_ERR_OP, "invalid operation"),
    ERROR_CLASS(MPI_ERR_TOPOLOGY, "invalid topology"),
    ERROR_CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    ERROR_CLASS(MPI_ERR_ARG, "invalid argument"),
    ERROR_CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    ERROR_CLASS(MPI_ERR_TRUNCATE, "message truncated"),
    ERROR_CLASS(MPI_ERR_OTHER, "other error"),
    ERROR_CLASS(MPI_ERR_INTERN, "internal error"),
    ERROR_CLASS(MPI_ERR_PENDING, "request still pending"),
    ERROR_CLASS(MPI_ERR_IN_STATUS, "the error code is in the status"),
    ERROR_CLASS(MPI_ERR_ACCESS, "permission denied"),
    ERROR_CLASS(MPI_ERR_AMODE, "invalid access mode"),
    ERROR_CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    ERROR_CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    ERROR_CLASS(MPI_ERR_BASE, "invalid base address"),
    ERROR_CLASS(MPI_ERR_CONVERSION, "data conversion failed"),
    ERROR_CLASS(MPI_ERR_DISP, "invalid displacement"),
    ERROR_CLASS(MPI_ERR_DUP_DATAREP, "data representation already defined"),
    ERROR_CLASS(MPI_ERR_FILE_EXISTS, "file exists"),
    ERROR_CLASS(MPI_ERR_FILE_IN_USE, "file in use"),
    ERROR_CLASS(MPI_ERR_FILE, "invalid file handle"),
    ERROR_CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    ERROR_CLASS(MPI_ERR_INFO_NOKEY, "no such info key"),
    ERROR_CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    ERROR_CLASS(MPI_ERR_INFO, "invalid info object"),
    ERROR_CLASS(MPI_ERR_IO, "input or output failed"),
    ERROR_CLASS(MPI_ERR_KEYVAL, "invalid attribute key"),
    ERROR_CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    ERROR_CLASS(MPI_ERR_NAME, "service name not published"),
    ERROR_CLASS(MPI_ERR_NO_MEM, "out of memory"),
    ERROR_CLASS(MPI_ERR_NOT_SAME, "argument differs between ranks"),
    ERROR_CLASS(MPI_ERR_NO_SPACE, "no space left"),
    ERROR_CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    ERROR_CLASS(MPI_ERR_PORT, "invalid port name"),
    ERROR_CLASS(MPI_ERR_QUOTA, "quota exceeded"),
    ERROR_CLASS(MPI_ERR_READ_ONLY, "read-only file"),
    ERROR_CLASS(MPI_ERR_RMA_ATTACH, "memory cannot be attached"),
    ERROR_CLASS(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    ERROR_CLASS(MPI_ERR_RMA_RANGE, "RMA access out of range"),
    ERROR_CLASS(MPI_ERR_RMA_SHARED, "memory cannot be shared"),
    ERROR_CLASS(MPI_ERR_RMA_SYNC, "invalid RMA synchronization"),
    ERROR_CLASS(MPI_ERR_SERVICE, "invalid service name"),
    ERROR_CLASS(MPI_ERR_SIZE, "invalid size"),
    ERROR_CLASS(MPI_ERR_SPAWN, "processes could not be spawned"),
    ERROR_CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    ERROR_CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    ERROR_CLASS(MPI_ERR_WIN, "invalid window"),
    ERROR_CLASS(MPI_ERR_RMA_FLAVOR, "invalid window flavor"),
    ERROR_CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted"),
    ERROR_CLASS(MPI_ERR_VALUE_TOO_LARGE, "value too large to store"),
    ERROR_CLASS(MPI_ERR_SESSION, "invalid session"),
    ERROR_CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    ERROR_CLASS(MPI_ERR_ABI, "mismatched binary interface"),
    ERROR_CLASS(MPI_ERR_ENDPOINTS, "endpoints could not be created"),
};

static constexpr int FIRST_USER_CODE = MPI_ERR_LASTCODE + 1;

typedef struct ProcessErrors {
    GArray *user_errors; /* of UserError, indexed by code - FIRST_USER_CODE */
    int last_used_code;
} ProcessErrors;

static ProcessErrors *get_process_errors(MpiProcess *mpi)
{
    if (!mpi->errors) {
        mpi->errors = g_new(ProcessErrors, 1);
        mpi->errors->user_errors = g_array_new(false, false, sizeof(UserError));
        mpi->errors->last_used_code = MPI_ERR_LASTCODE;
    }
    return mpi->errors;
}

static bool is_predefined(int code)
{
    return code >= 0 && code < (int)G_N_ELEMENTS(error_classes);
}

UserError *error_code_find_user_error(MpiProcess *mpi, int code)
{
    const ProcessErrors *errors = get_process_errors(mpi);
    if (code < FIRST_USER_CODE || code > errors->last_used_code)
        return nullptr;
    UserError *user_error = &g_array_index(errors->user_errors, UserError, code - FIRST_USER_CODE);
    return user_error->error_class == MPI_SUCCESS ? nullptr : user_error;
}

int error_code_get_class(MpiProcess *mpi, int code)
{
    if (is_predefined(code) || code == MPI_ERR_LASTCODE)
        return code;
    const UserError *user_error = error_code_find_user_error(mpi, code);
    return user_error ? user_error->error_class : MPI_UNDEFINED;
}

char *error_code_get_string(MpiProcess *mpi, int code)
{
    if (is_predefined(code))
        return g_strdup_printf("%s: %s", error_classes[code].name, error_classes[code].description);
    const UserError *user_error = error_code_find_user_error(mpi, code);
    return g_strdup(user_error && user_error->text ? user_error->text : "");
}

char *error_code_describe(MpiProcess *mpi, int code)
{
    if (is_predefined(code))
        return g_strdup(error_classes[code].name);
    g_autofree char *text = error_code_get_string(mpi, code);
    return g_strdup_printf("error code %d%s%s", code, *text ? ": " : "", text);
}

int error_code_add(MpiProcess *mpi, int error_class)
{
    ProcessErrors *errors = get_process_errors(mpi);
    UserError *user_class = error_code_find_user_error(mpi, error_class);
    if (user_class)
        user_class->code_count++;

    const int code = ++errors->last_used_code;
    const UserError user_error = { .error_class =
                                       error_class == MPI_UNDEFINED ? code : error_class };
    g_array_append_val(errors->user_errors, user_error);
    return code;
}

void error_code_remove(MpiProcess *mpi, int code)
{
    ProcessErrors *errors = get_process_errors(mpi);
    UserError *user_error = error_code_find_user_error(mpi, code);
    UserError *user_class = error_code_find_user_error(mpi, user_error->error_class);
    if (user_class)
        user_class->code_count--;
    user_error->error_class = MPI_SUCCESS;

    while (errors->last_used_code >= FIRST_USER_CODE &&
           !error_code_find_user_error(mpi, errors->last_used_code))
        errors->last_used_code--;
    g_array_set_size(errors->user_errors, errors->last_used_code - MPI_ERR_LASTCODE);
}

int *error_code_get_last_used(MpiProcess *mpi)
{
    return &get_process_errors(mpi)->last_used_code;
}
