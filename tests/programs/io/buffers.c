/* Each rank writes and reads 8 MiB. Usage: buffers LAYOUT ACCESS [HINT VALUE]
 * LAYOUT is "interleaved" or "blocks", and ACCESS is "collective" or "independent". */
#include <mpi.h>

static constexpr int BLOCK_BYTES = 1 << 16;
static constexpr int BLOCK_COUNT = 128;

static char data[BLOCK_COUNT * BLOCK_BYTES];

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const bool is_interleaved = argv[1][0] == 'i', is_collective = argv[2][0] == 'c';
    MPI_Info hints;
    MPI_Info_create(&hints);
    if (argc > 4)
        MPI_Info_set(hints, argv[3], argv[4]);
    MPI_Datatype type;
    MPI_Type_vector(BLOCK_COUNT, BLOCK_BYTES, BLOCK_BYTES * (is_interleaved ? size : 1), MPI_BYTE,
                    &type);
    MPI_Type_commit(&type);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    /* The second file must not add to the first one's buffers. */
    for (int i = 0; i < 2; i++) {
        MPI_File file;
        MPI_File_open(MPI_COMM_WORLD, "data",
                      MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints, &file);
        MPI_File_set_view(file, (MPI_Offset)rank * BLOCK_BYTES * (is_interleaved ? 1 : BLOCK_COUNT),
                          MPI_BYTE, type, "native", MPI_INFO_NULL);
        (is_collective ? MPI_File_write_at_all : MPI_File_write_at)(file, 0, data, sizeof data,
                                                                    MPI_BYTE, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        (is_collective ? MPI_File_read_at_all : MPI_File_read_at)(file, 0, data, sizeof data,
                                                                  MPI_BYTE, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    return MPI_Finalize();
}
