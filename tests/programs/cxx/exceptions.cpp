// Exception state belongs to the simulated thread, also while the thread is blocked.
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

struct SleepOnUnwind {
    ~SleepOnUnwind()
    {
        usleep(100);
        CHECK(std::uncaught_exceptions() == 1);
    }
};

static void rethrow_after_blocking(const std::string &message)
{
    try {
        try {
            const SleepOnUnwind guard;
            throw std::runtime_error(message);
        } catch (...) {
            usleep(100);
            throw;
        }
    } catch (const std::exception &error) {
        CHECK(error.what() == message);
    }
    CHECK(!std::current_exception());
}

static void throw_error_code(MPI_Comm *, int *code, ...)
{
    throw *code;
}

static void check_throw_from_error_handler()
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_error_code, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    int error_class = MPI_SUCCESS;
    try {
        MPI_Send(nullptr, 0, MPI_INT, 1 << 20, 0, MPI_COMM_WORLD);
    } catch (int code) {
        MPI_Error_class(code, &error_class);
    }
    CHECK(error_class == MPI_ERR_RANK);
}

static void check_throw_from_call_once()
{
    std::once_flag flag;
    int attempt_count = 0;
    const auto initialize = [&] {
        try {
            std::call_once(flag, [&] {
                usleep(100);
                if (++attempt_count == 1)
                    throw std::runtime_error("the first attempt fails");
            });
        } catch (const std::runtime_error &) {
        }
    };
    {
        const std::jthread first(initialize), second(initialize), third(initialize);
    }
    CHECK(attempt_count == 2);
}

struct CountOnDestruction {
    int *count;

    ~CountOnDestruction()
    {
        ++*count;
    }
};

static void check_thread_exit_runs_destructors()
{
    int destruction_count = 0;
    std::thread exiting([&] {
        const CountOnDestruction object{ &destruction_count };
        pthread_exit(nullptr);
    });
    std::thread cancelled([&] {
        const CountOnDestruction object{ &destruction_count };
        sleep(1000);
    });
    usleep(1000);
    pthread_cancel(cancelled.native_handle());
    exiting.join();
    cancelled.join();
    CHECK(destruction_count == 2);
}

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    {
        std::vector<std::jthread> threads;
        for (int i = 0; i < 3; i++)
            threads.emplace_back(rethrow_after_blocking, std::to_string(10 * rank + i));
    }
    try {
        static_cast<void>(std::stoi("not a number"));
        CHECK(false);
    } catch (const std::invalid_argument &) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    check_throw_from_error_handler();
    check_throw_from_call_once();
    check_thread_exit_runs_destructors();
    finish_checks();
    return MPI_Finalize();
}
