// Static objects, streams, the heap and clocks belong to the simulated process.
#include <mpi.h>

#include <chrono>
#include <format>
#include <iomanip>
#include <iostream>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include "check.h"

using namespace std::chrono_literals;

static int rank;

struct Registry {
    std::vector<int> ranks{ -1 };

    ~Registry()
    {
        CHECK(ranks == std::vector({ -1, rank }));
        finish_checks();
    }
};

static Registry registry;

static void check_clocks()
{
    const auto steady_start = std::chrono::steady_clock::now();
    const auto system_start = std::chrono::system_clock::now();
    const double start_s = MPI_Wtime();
    std::this_thread::sleep_for(1h);
    CHECK(std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() -
                                                   steady_start) == 1h);
    CHECK(std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now() -
                                                   system_start) == 1h);
    CHECK(static_cast<int>(MPI_Wtime() - start_s) == 3600);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    registry.ranks.push_back(rank);
    if (argc > 1)
        std::ios::sync_with_stdio(false);
    std::cout << std::setprecision(rank + 1);
    std::set_new_handler(rank == 0 ? std::abort : nullptr);
    const std::vector<char> buffer(16 << 20, 1);
    MPI_Barrier(MPI_COMM_WORLD);

    CHECK((std::get_new_handler() != nullptr) == (rank == 0));
    std::string word = "nothing";
    std::cin >> word;
    if (argc == 1 && rank == 0) { // only synchronized streams share their input
        int number = 0;
        CHECK(std::wcin >> number && number == 42);
    }
    std::cout << std::format("{} read {} ", rank, word) << 3.14159 << '\n';
    std::wcerr << L"wide " << rank << std::endl;
    check_clocks();
    MPI_Bcast(const_cast<char *>(buffer.data()), 1, MPI_CHAR, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
