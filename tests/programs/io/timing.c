/* Writes a file with the interface that argv[1] names, and prints the time taken. */
#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"

static constexpr int DATA_BYTES = 1 << 20;
static char data[DATA_BYTES];

static void write_mpi_file(const char *mode, int rank)
{
    MPI_File file;
    MPI_Request request;
    MPI_Datatype every_other_page;
    MPI_Type_vector(DATA_BYTES / 4096, 4096, 8192, MPI_BYTE, &every_other_page);
    MPI_Type_commit(&every_other_page);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 2L * DATA_BYTES * rank, MPI_BYTE,
                      strstr(mode, "strided") ? every_other_page : MPI_BYTE, "native",
                      MPI_INFO_NULL);
    (strstr(mode, "collective") ? MPI_File_iwrite_all : MPI_File_iwrite)(file, data, DATA_BYTES,
                                                                         MPI_BYTE, &request);
    if (strstr(mode, "overlap")) {
        int is_done;
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        CHECK(!is_done);
        usleep(500'000);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void write_stream(const char *mode)
{
    FILE *stream = fopen("data", strcmp(mode, "append") == 0 ? "a" : "w");
    CHECK(stream && fseek(stream, 8L * DATA_BYTES, SEEK_SET) == 0);
    if (strcmp(mode, "fprintf") == 0)
        for (int i = 0; i < DATA_BYTES / 8; i++)
            fprintf(stream, "%7d\n", i);
    else
        CHECK(fwrite(data, DATA_BYTES, 1, stream) == 1);
    CHECK(fclose(stream) == 0);
}

static void write_descriptor(const char *mode)
{
    const int fd =
        open(strcmp(mode, "write-null") == 0 ? "/dev/null" : "data", O_CREAT | O_WRONLY, 0600);
    CHECK(fd >= 0);
    CHECK((*mode == 'p' ? pwrite(fd, data, DATA_BYTES, 1) : write(fd, data, DATA_BYTES)) ==
          DATA_BYTES);
    close(fd);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *mode = argv[1];
    const double start_s = MPI_Wtime();
    if (strncmp(mode, "mpi", 3) == 0)
        write_mpi_file(mode, rank);
    else if (strncmp(mode, "write", 5) == 0 || *mode == 'p')
        write_descriptor(mode);
    else
        write_stream(mode);
    printf("%.9f\n", MPI_Wtime() - start_s);
    MPI_Finalize();
    finish_checks();
}
