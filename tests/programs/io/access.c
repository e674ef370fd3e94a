/* Every form of read and write, the file pointers, and file errors. */
// run: -n 1 --compute none
// run: -N 2 --ppn 2 --compute none
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"

static constexpr int COUNT = 3;
static int rank, size;

static MPI_File open_int_file(void)
{
    char name[] = "access-XXXXXX";
    if (rank == 0)
        close(mkstemp(name));
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_File file;
    CHECK(MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                        MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_set_view(file, 8, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    return file;
}

#define DATA values, COUNT, MPI_INT
#define DEFINE_ACCESS(name, verb)                                              \
    static void name(MPI_File file, int form, int *values, MPI_Status *status) \
    {                                                                          \
        const MPI_Offset offset = rank * COUNT;                                \
        MPI_Request request = MPI_REQUEST_NULL;                                \
        MPI_File_seek(file, offset, MPI_SEEK_SET);                             \
        MPI_File_seek_shared(file, 0, MPI_SEEK_SET);                           \
        switch (form) {                                                        \
        case 0:                                                                \
            MPI_File_##verb(file, DATA, status);                               \
            break;                                                             \
        case 1:                                                                \
            MPI_File_##verb##_all_c(file, DATA, status);                       \
            break;                                                             \
        case 2:                                                                \
            MPI_File_##verb##_at(file, offset, DATA, status);                  \
            break;                                                             \
        case 3:                                                                \
            MPI_File_##verb##_at_all(file, offset, DATA, status);              \
            break;                                                             \
        case 4:                                                                \
            MPI_File_##verb##_ordered(file, DATA, status);                     \
            break;                                                             \
        case 5:                                                                \
            MPI_File_i##verb(file, DATA, &request);                            \
            break;                                                             \
        case 6:                                                                \
            MPI_File_i##verb##_all(file, DATA, &request);                      \
            break;                                                             \
        case 7:                                                                \
            MPI_File_i##verb##_at_c(file, offset, DATA, &request);             \
            break;                                                             \
        case 8:                                                                \
            MPI_File_i##verb##_at_all(file, offset, DATA, &request);           \
            break;                                                             \
        case 9:                                                                \
            MPI_File_##verb##_all_begin(file, DATA);                           \
            MPI_File_##verb##_all_end(file, values, status);                   \
            break;                                                             \
        case 10:                                                               \
            MPI_File_##verb##_at_all_begin(file, offset, DATA);                \
            MPI_File_##verb##_at_all_end(file, values, status);                \
            break;                                                             \
        default:                                                               \
            MPI_File_##verb##_ordered_begin(file, DATA);                       \
            MPI_File_##verb##_ordered_end(file, values, status);               \
        }                                                                      \
        for (int is_done = request == MPI_REQUEST_NULL; !is_done;)             \
            MPI_Test(&request, &is_done, status);                              \
    }
DEFINE_ACCESS(read_values, read)
DEFINE_ACCESS(write_values, write)
static constexpr int FORM_COUNT = 12;

static int get_int_count(const MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    return count;
}

static void test_forms(MPI_File file)
{
    for (int form = 0; form < FORM_COUNT; form++) {
        int expected[COUNT] = { rank, form, 7 }, actual[COUNT] = {};
        MPI_Status status;
        write_values(file, form, expected, &status);
        CHECK(get_int_count(&status) == COUNT);
        read_values(file, (form + 5) % FORM_COUNT, actual, &status);
        CHECK(get_int_count(&status) == COUNT && memcmp(actual, expected, sizeof actual) == 0);
    }
}

static void test_end_of_file(MPI_File file)
{
    MPI_Offset offset;
    MPI_Status status;
    MPI_File_set_size(file, 8 + 5 * sizeof(int));
    MPI_File_preallocate(file, 4);
    MPI_File_seek(file, -2, MPI_SEEK_END);
    MPI_File_get_position(file, &offset);
    CHECK(offset == 3);
    MPI_File_read(file, (int[COUNT]){}, COUNT, MPI_INT, &status);
    CHECK(get_int_count(&status) == 2);
    MPI_File_get_byte_offset(file, 3, &offset);
    CHECK(offset == 20);
}

static void test_shared_pointer(MPI_File file)
{
    MPI_Request request;
    MPI_Offset offset;
    int values[2], sum;
    MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
    MPI_File_write_shared(file, &(int){ 1 << rank }, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_shared(file, &(int){ 256 << rank }, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_seek_shared(file, -2 * size, MPI_SEEK_CUR);
    MPI_File_read_shared(file, values, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Allreduce(&(int){ values[0] + values[1] }, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(sum == 257 * ((1 << size) - 1));
    MPI_File_get_position_shared(file, &offset);
    CHECK(offset == 2 * size);
}

static void test_errors(MPI_File file)
{
    MPI_File other;
    int value;
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_NO_SUCH_FILE, MPI_File_open(MPI_COMM_WORLD, "missing/file", MPI_MODE_RDONLY,
                                                    MPI_INFO_NULL, &other));
    CHECK(other == MPI_FILE_NULL);
    CHECK_ERROR(MPI_ERR_BAD_FILE,
                MPI_File_open(MPI_COMM_WORLD, ".", MPI_MODE_RDONLY, MPI_INFO_NULL, &other));
    CHECK_ERROR(MPI_ERR_AMODE,
                MPI_File_open(MPI_COMM_WORLD, "file", MPI_MODE_CREATE, MPI_INFO_NULL, &other));
    CHECK_ERROR(MPI_ERR_NO_SUCH_FILE, MPI_File_delete("missing/file", MPI_INFO_NULL));
    CHECK_ERROR(MPI_ERR_FILE, MPI_File_sync(MPI_FILE_NULL));
    CHECK_ERROR(MPI_ERR_ARG, MPI_File_seek(file, -1, MPI_SEEK_SET));
    CHECK_ERROR(MPI_ERR_ARG, MPI_File_read_at(file, INT64_MAX, &value, 1, MPI_INT, nullptr));
    CHECK_ERROR(MPI_ERR_TYPE, MPI_File_write_all(file, &value, 1, MPI_CHAR, nullptr));
    CHECK_ERROR(MPI_ERR_IO, MPI_File_read_all_end(file, &value, MPI_STATUS_IGNORE));
    CHECK_ERROR(MPI_ERR_UNSUPPORTED_DATAREP,
                MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "unknown", MPI_INFO_NULL));
    CHECK_ERROR(size > 1 ? MPI_ERR_NOT_SAME : MPI_SUCCESS, MPI_File_set_size(file, rank));

    MPI_File_open(MPI_COMM_WORLD, "ufs:/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &other);
    CHECK_ERROR(MPI_ERR_NO_SPACE, MPI_File_write_all(other, &rank, 1, MPI_INT, nullptr));
    CHECK_ERROR(MPI_ERR_ACCESS, MPI_File_read(other, &value, 1, MPI_INT, nullptr));
    MPI_File_close(&other);
}

static void test_close(MPI_File file)
{
    MPI_Info info;
    char name[MPI_MAX_INFO_VAL];
    int is_set;
    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, "filename", &(int){ sizeof name }, name, &is_set);
    CHECK(is_set && access(name, F_OK) == 0);
    CHECK(MPI_File_fromint(MPI_File_toint(file)) == file);
    MPI_File_close(&file);
    CHECK(file == MPI_FILE_NULL && access(name, F_OK) != 0);
}

int main(void)
{
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File file = open_int_file();
    test_forms(file);
    test_end_of_file(file);
    test_shared_pointer(file);
    test_errors(file);
    test_close(file);
    MPI_Finalize();
    finish_checks();
}
