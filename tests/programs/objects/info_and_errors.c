/* Info objects, error codes and error handlers, before MPI_Init, during MPI and after MPI_Finalize.
 */
// run: --compute none -n 2
#include <mpi.h>
#include <string.h>

#include "check.h"

static int handled_class;
static MPI_Comm handled_comm;

static void handle_error(MPI_Comm *comm, int *code, ...)
{
    MPI_Error_class(*code, &handled_class);
    handled_comm = *comm;
}

static void test_info(void)
{
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY];
    int key_count, flag, length = 3;
    MPI_Info_create(&info);
    MPI_Info_set(info, "first", "1");
    MPI_Info_set(info, "second", "2");
    MPI_Info_set(info, "third", "3");
    MPI_Info_set(info, "first", "longer");
    MPI_Info_dup(info, &copy);
    MPI_Info_free(&info);
    MPI_Info_delete(copy, "second");

    MPI_Info_get_nkeys(copy, &key_count);
    MPI_Info_get_nthkey(copy, 1, text);
    CHECK(info == MPI_INFO_NULL && key_count == 2 && strcmp(text, "third") == 0);
    MPI_Info_get_string(copy, "first", &length, text, &flag);
    CHECK(flag && length == 7 && strcmp(text, "lo") == 0);
    MPI_Info_get_string(copy, "second", &length, text, &flag);
    CHECK(!flag && length == 7);
    MPI_Info_free(&copy);

    length = sizeof text;
    MPI_Info_create_env(0, NULL, &info);
    MPI_Info_get_string(info, "maxprocs", &length, text, &flag);
    CHECK(flag && strcmp(text, "2") == 0);
    MPI_Info_free(&info);
}

static void test_error_codes(void)
{
    int added_class, code, queried_class, length;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Add_error_class(&added_class);
    MPI_Add_error_code(added_class, &code);
    MPI_Add_error_string(code, "the mesh is invalid");
    MPI_Error_class(code, &queried_class);
    MPI_Error_string(code, text, &length);
    CHECK(added_class > MPI_ERR_LASTCODE && queried_class == added_class);
    CHECK(length == 19 && strcmp(text, "the mesh is invalid") == 0);

    CHECK_ERROR(MPI_ERR_ARG, MPI_Remove_error_class(added_class));
    CHECK(MPI_Remove_error_string(code) == MPI_SUCCESS);
    CHECK(MPI_Remove_error_code(code) == MPI_SUCCESS);
    CHECK(MPI_Remove_error_class(added_class) == MPI_SUCCESS);
    CHECK_ERROR(MPI_ERR_ARG, MPI_Error_class(code, &queried_class));
    for (code = MPI_SUCCESS; code <= MPI_ERR_ENDPOINTS; code++)
        CHECK(MPI_Error_string(code, text, &length) == MPI_SUCCESS && length > 12);
}

static void test_error_handlers(void)
{
    MPI_Errhandler handler, queried_handler;
    MPI_Comm comm, child;
    MPI_Comm_create_errhandler(handle_error, &handler);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Comm_get_errhandler(comm, &queried_handler);
    CHECK(queried_handler == handler);
    MPI_Errhandler_free(&queried_handler);
    queried_handler = handler;
    MPI_Errhandler_free(&handler);
    CHECK_ERROR(MPI_ERR_ERRHANDLER, MPI_Errhandler_free(&queried_handler));

    MPI_Comm_dup(comm, &child);
    MPI_Comm_free(&comm);
    CHECK_ERROR(MPI_ERR_RANK, MPI_Send(NULL, 0, MPI_INT, 99, 0, child));
    CHECK(handled_class == MPI_ERR_RANK && handled_comm == child);
    CHECK(MPI_Comm_call_errhandler(child, MPI_ERR_TAG) == MPI_SUCCESS &&
          handled_class == MPI_ERR_TAG);
    MPI_Comm_free(&child);
}

static void test_info_errors(void)
{
    MPI_Info info;
    char long_key[MPI_MAX_INFO_KEY + 1] = { 0 };
    memset(long_key, 'k', MPI_MAX_INFO_KEY);
    MPI_Info_create(&info);
    CHECK_ERROR(MPI_ERR_INFO_KEY, MPI_Info_set(info, long_key, "x"));
    CHECK_ERROR(MPI_ERR_INFO_NOKEY, MPI_Info_delete(info, "absent"));
    CHECK_ERROR(MPI_ERR_INFO, MPI_Info_set(MPI_INFO_ENV, "key", "x"));
    MPI_Info stale = info;
    MPI_Info_free(&info);
    CHECK_ERROR(MPI_ERR_INFO, MPI_Info_set(stale, "key", "x"));
}

int main(int argc, char **argv)
{
    test_info();
    MPI_Init(&argc, &argv);
    /* Errors without an associated object invoke this handler while MPI_COMM_SELF has no handler
     * set. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    test_error_codes();
    test_error_handlers();
    test_info_errors();
    MPI_Finalize();
    test_info();
    finish_checks();
    return 0;
}
