/* Views of random nested types against MPI_Unpack, and the data representations. */
// run: -n 1 --compute none
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"

static constexpr int MAX_FILE_BYTES = 1 << 20;
static constexpr int DISPLACEMENT_BYTES = 5;

static int draw_integer(int low, int high)
{
    return low + rand() % (high - low + 1);
}

/* Returns a portable type of `element` with increasing displacements. */
static MPI_Datatype create_random_type(MPI_Datatype element, int depth)
{
    if (depth == 0)
        return element;
    MPI_Datatype inner = create_random_type(element, depth - 1), type;
    const int count = draw_integer(1, 4), length = draw_integer(1, 3), gap = draw_integer(0, 2);
    switch (draw_integer(0, 4)) {
    case 0:
        MPI_Type_vector(count, length, length + gap, inner, &type);
        break;
    case 1:
        MPI_Type_indexed_c(count, (MPI_Count[]){ 1, length, 0, 2 },
                           (MPI_Count[]){ gap, 3, 6, 6 + gap }, inner, &type);
        break;
    case 2:
        MPI_Type_create_subarray(2, (int[]){ 3, 4 }, (int[]){ length, 2 }, (int[]){ 0, gap },
                                 MPI_ORDER_FORTRAN, inner, &type);
        break;
    case 3:
        MPI_Type_create_darray(4, count - 1, 2, (int[]){ 3, 4 },
                               (int[]){ MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC },
                               (int[]){ MPI_DISTRIBUTE_DFLT_DARG, 1 }, (int[]){ 2, 2 }, MPI_ORDER_C,
                               inner, &type);
        break;
    default:
        MPI_Type_contiguous(count, inner, &type);
    }
    MPI_Type_commit(&type);
    return type;
}

static void set_byte_view(MPI_File file)
{
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
}

/* MPI_LONG has 4 bytes in external32, so its file has the layout of the same type of MPI_INT. */
static void test_random_view(MPI_File file, unsigned seed)
{
    static char expected[MAX_FILE_BYTES], actual[MAX_FILE_BYTES];
    static int packed[MAX_FILE_BYTES / sizeof(int)];
    static long values[MAX_FILE_BYTES / sizeof(int)];
    srand(seed);
    MPI_Datatype long_type = create_random_type(MPI_LONG, 1 + seed % 3);
    srand(seed);
    MPI_Datatype int_type = create_random_type(MPI_INT, 1 + seed % 3);
    MPI_Aint lb, extent;
    int size_bytes;
    MPI_Type_get_extent(int_type, &lb, &extent);
    MPI_Type_size(int_type, &size_bytes);
    const int count = 3 * size_bytes / 4, split = draw_integer(0, count);
    const int file_bytes = DISPLACEMENT_BYTES + lb + 3 * extent;
    for (int i = 0; i < count; i++)
        packed[i] = __builtin_bswap32(values[i] = i - 9);

    memset(expected, 0x55, file_bytes);
    set_byte_view(file);
    MPI_File_write(file, expected, file_bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Unpack(packed, 4 * count, &(int){ 0 }, expected + DISPLACEMENT_BYTES, 3, int_type,
               MPI_COMM_SELF);
    MPI_File_set_view(file, DISPLACEMENT_BYTES, MPI_LONG, long_type, "external32", MPI_INFO_NULL);
    MPI_File_write_at(file, split, values + split, count - split, MPI_LONG, MPI_STATUS_IGNORE);
    MPI_File_write(file, values, split, MPI_LONG, MPI_STATUS_IGNORE);

    MPI_File_set_view(file, DISPLACEMENT_BYTES, MPI_INT, int_type, "native", MPI_INFO_NULL);
    MPI_File_read(file, actual, count, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(memcmp(actual, packed, 4 * count) == 0);
    set_byte_view(file);
    MPI_File_read(file, actual, file_bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK(memcmp(actual, expected, file_bytes) == 0);
}

/* The file ends in a gap of the view, and the buffer has gaps too. */
static void test_short_read(MPI_File file)
{
    MPI_Datatype every_other, etype, filetype;
    MPI_Type_create_resized(MPI_CHAR, 0, 2, &every_other);
    MPI_Type_commit(&every_other);
    MPI_File_set_size(file, 0);
    MPI_File_write_at(file, 0, "abcdef", 6, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_CHAR, every_other, "native", MPI_INFO_NULL);
    char text[] = "..........", datarep[MPI_MAX_DATAREP_STRING];
    MPI_Status status;
    MPI_Offset offset;
    int count;
    MPI_File_read(file, text, 5, every_other, &status);
    MPI_Get_count(&status, MPI_CHAR, &count);
    CHECK(count == 3 && strcmp(text, "a.c.e.....") == 0);
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &offset);
    CHECK(offset == 3);
    MPI_Type_free(&every_other);
    MPI_File_get_view(file, &offset, &etype, &filetype, datarep);
    CHECK(offset == 0 && etype == MPI_CHAR && strcmp(datarep, "native") == 0);
    CHECK(MPI_Type_free(&filetype) == MPI_SUCCESS);
}

static int widen_chars(void *user, MPI_Datatype, int count, void *file, MPI_Offset first, void *)
{
    for (int i = 0; i < count; i++)
        ((short *)file)[i] = ((char *)user)[first + i] | '_' << 8;
    return MPI_SUCCESS;
}

static int narrow_chars(void *user, MPI_Datatype, int count, void *file, MPI_Offset first, void *)
{
    for (int i = 0; i < count; i++)
        ((char *)user)[first + i] = (char)((short *)file)[i];
    return MPI_SUCCESS;
}

static int get_wide_extent(MPI_Datatype type, MPI_Aint *extent, void *)
{
    *extent = 2;
    return type == MPI_CHAR ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static void test_user_datarep(MPI_File file)
{
    char text[7] = {};
    MPI_Aint extent;
    CHECK(MPI_Register_datarep("wide", narrow_chars, widen_chars, get_wide_extent, nullptr) == 0);
    CHECK_ERROR(MPI_ERR_DUP_DATAREP,
                MPI_Register_datarep("wide", nullptr, nullptr, get_wide_extent, nullptr));
    MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "wide", MPI_INFO_NULL);
    MPI_File_write(file, "xyz", 3, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 1, text, 6, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK(strcmp(text, "yz") == 0);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_CONVERSION, MPI_File_get_type_extent(file, MPI_INT, &extent));
    set_byte_view(file);
    MPI_File_read(file, text, 6, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK(strcmp(text, "x_y_z_") == 0);
}

static void test_invalid_filetypes(MPI_File file)
{
    const int displacements[][2] = { { -1, 4 }, { 4, 0 }, { 0, 1 } };
    for (int i = 0; i < 3; i++) {
        MPI_Datatype type;
        MPI_Type_create_indexed_block(2, 2, displacements[i], MPI_INT, &type);
        MPI_Type_commit(&type);
        CHECK_ERROR(MPI_ERR_IO, MPI_File_set_view(file, 0, MPI_INT, type, "native", MPI_INFO_NULL));
    }
}

int main(void)
{
    MPI_Init(nullptr, nullptr);
    char name[] = "views-XXXXXX";
    close(mkstemp(name));
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_delete(name, MPI_INFO_NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    for (unsigned seed = 1; seed <= 300; seed++)
        test_random_view(file, seed);
    test_short_read(file);
    test_user_datarep(file);
    test_invalid_filetypes(file);
    MPI_File_close(&file);
    MPI_Finalize();
    finish_checks();
}
