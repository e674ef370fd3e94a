// A ring exchange with containers, streams, exceptions, a clock and std::thread.
#include <chrono>
#include <iostream>
#include <mpi.h>
#include <thread>
#include <vector>

static void exchange(int rank, int size, int tag)
{
    std::vector<double> sent(10000, rank), received(sent.size());
    MPI_Sendrecv(sent.data(), sent.size(), MPI_DOUBLE, (rank + 1) % size, tag, received.data(),
                 received.size(), MPI_DOUBLE, (rank + size - 1) % size, tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int level, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> threads;
    for (int tag = 0; tag < 3; tag++)
        threads.emplace_back(exchange, rank, size, tag);
    for (std::thread &thread : threads)
        thread.join();
    try {
        throw std::chrono::duration<double>(std::chrono::steady_clock::now() - start);
    } catch (std::chrono::duration<double> duration) {
        std::cout << duration.count() << " s" << std::endl;
    }
    return MPI_Finalize();
}
