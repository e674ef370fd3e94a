/* Attribute callbacks, their order and their failures, on communicators, datatypes and windows. */
// run: --compute none -n 3
#include "run_on_both_comms.h"

typedef struct {
    int deleted_values[8], deleted_count;
    int return_code; /* returned by the callbacks */
} AttributeCallbackLog;

static int attribute_values[] = { 0, 1, 2, 3 };

static int copy_next_value(MPI_Comm comm, int key, void *state, void *in, void *out, int *flag)
{
    *(int **)out = (int *)in + 1;
    *flag = 1;
    return ((AttributeCallbackLog *)state)->return_code;
}

static int record_deletion(AttributeCallbackLog *log, const int *value)
{
    if (log->return_code == MPI_SUCCESS)
        log->deleted_values[log->deleted_count++] = *value;
    return log->return_code;
}

static int delete_comm_attribute(MPI_Comm comm, int key, void *value, void *state)
{
    int size = 0;
    MPI_Comm_size(comm, &size);
    CHECK(size > 0);
    return record_deletion(state, value);
}

static int delete_win_attribute(MPI_Win win, int key, void *value, void *state)
{
    return record_deletion(state, value);
}

static int get_attribute_value(MPI_Comm comm, int key)
{
    int *value, flag;
    MPI_Comm_get_attr(comm, key, &value, &flag);
    return flag ? *value : -1;
}

static void test_callbacks(MPI_Comm parent)
{
    AttributeCallbackLog log = { 0 };
    int custom_key, copied_key, uncopied_key;
    MPI_Comm comm, copy;
    MPI_Comm_dup(parent, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_create_keyval(copy_next_value, delete_comm_attribute, &custom_key, &log);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, delete_comm_attribute, &copied_key, &log);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &uncopied_key, NULL);
    MPI_Comm_set_attr(comm, custom_key, &attribute_values[0]);
    MPI_Comm_set_attr(comm, custom_key, &attribute_values[1]);
    CHECK(log.deleted_count == 1 && log.deleted_values[0] == 0);
    MPI_Comm_set_attr(comm, copied_key, &attribute_values[3]);
    MPI_Comm_set_attr(comm, uncopied_key, &attribute_values[3]);

    MPI_Comm_dup(comm, &copy);
    CHECK(get_attribute_value(copy, custom_key) == 2 && get_attribute_value(copy, copied_key) == 3);
    CHECK(get_attribute_value(copy, uncopied_key) == -1);
    MPI_Comm_free(&copy);
    CHECK(log.deleted_count == 3 && log.deleted_values[1] == 3 && log.deleted_values[2] == 2);

    log.return_code = MPI_ERR_OTHER;
    CHECK_ERROR(MPI_ERR_OTHER, MPI_Comm_delete_attr(comm, custom_key));
    CHECK(get_attribute_value(comm, custom_key) == 1);
    CHECK_ERROR(MPI_ERR_KEYVAL, MPI_Comm_set_attr(comm, MPI_TAG_UB, attribute_values));

    log.return_code = MPI_SUCCESS;
    MPI_Comm_free_keyval(&custom_key);
    MPI_Comm_free_keyval(&copied_key);
    MPI_Comm_free_keyval(&uncopied_key);
    CHECK(custom_key == MPI_KEYVAL_INVALID);
    MPI_Comm_free(&comm);
    CHECK(log.deleted_count == 5);
}

/* Predefined datatypes are shared inside the simulator, but their attributes must be per process.
 */
static void test_types(MPI_Comm comm, int rank)
{
    int key, flag, *value;
    MPI_Datatype copy;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
    MPI_Type_set_attr(MPI_INT, key, &rank);
    MPI_Barrier(comm);
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_delete_attr(MPI_INT, key);
    MPI_Type_get_attr(copy, key, &value, &flag);
    CHECK(flag && value == &rank);
    MPI_Type_get_attr(MPI_INT, key, &value, &flag);
    CHECK(!flag);
    MPI_Type_free(&copy);
    MPI_Type_free_keyval(&key);
}

static void test_window(MPI_Comm comm)
{
    AttributeCallbackLog log = { 0 };
    int key, flag, *disp_unit;
    void *base, *queried_base;
    MPI_Aint *size;
    MPI_Win win;
    MPI_Win_allocate(24, 8, MPI_INFO_NULL, comm, &base, &win);
    MPI_Win_get_attr(win, MPI_WIN_BASE, &queried_base, &flag);
    MPI_Win_get_attr(win, MPI_WIN_SIZE, &size, &flag);
    MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, &disp_unit, &flag);
    CHECK(queried_base == base && *size == 24 && *disp_unit == 8);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, delete_win_attribute, &key, &log);
    MPI_Win_set_attr(win, key, &attribute_values[2]);
    MPI_Win_free(&win);
    CHECK(log.deleted_count == 1 && log.deleted_values[0] == 2);
    MPI_Win_free_keyval(&key);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    CHECK(get_attribute_value(comm, MPI_TAG_UB) >= 32767);
    CHECK(get_attribute_value(MPI_COMM_WORLD, MPI_APPNUM) == 0);
    CHECK(get_attribute_value(MPI_COMM_WORLD, MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);
    test_callbacks(comm);
    test_types(comm, rank);
    test_window(comm);
    finish_checks();
}
