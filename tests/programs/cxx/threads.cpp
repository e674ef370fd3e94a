// The C++ library's threads and synchronization run in simulated time.
#include <mpi.h>

#include <atomic>
#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "check.h"

using namespace std::chrono_literals;

constexpr int THREAD_COUNT = 4;

// Runs `body` in THREAD_COUNT threads, and returns the elapsed whole seconds.
template <typename Body> static int run_threads(Body body)
{
    const double start_s = MPI_Wtime();
    {
        std::vector<std::jthread> threads;
        for (int index = 0; index < THREAD_COUNT; index++)
            threads.emplace_back(body, index);
    }
    return static_cast<int>(MPI_Wtime() - start_s);
}

template <typename Lock, typename Mutex> static int sleep_under_lock(Mutex &&mutex)
{
    return run_threads([&](int) {
        const Lock lock(mutex);
        std::this_thread::sleep_for(1s);
    });
}

static void check_locks()
{
    CHECK(sleep_under_lock<std::lock_guard<std::mutex>>(std::mutex()) == THREAD_COUNT);
    CHECK(sleep_under_lock<std::shared_lock<std::shared_mutex>>(std::shared_mutex()) == 1);
    std::counting_semaphore semaphore(2);
    CHECK(run_threads([&](int) {
              semaphore.acquire();
              std::this_thread::sleep_for(1s);
              semaphore.release();
          }) == THREAD_COUNT / 2);
}

static void check_timeouts()
{
    std::binary_semaphore semaphore(0);
    std::promise<int> promise;
    const std::shared_future future = promise.get_future().share();
    CHECK(run_threads([&](int) {
              std::mutex mutex;
              std::condition_variable condition;
              std::unique_lock lock(mutex);
              CHECK(!condition.wait_for(lock, 10s, [] { return false; }));
              CHECK(!semaphore.try_acquire_for(20s));
              CHECK(future.wait_for(30s) == std::future_status::timeout);
              CHECK(future.wait_until(std::chrono::system_clock::now() + 40s) ==
                    std::future_status::timeout);
          }) == 100);
}

static void check_atomic_waits()
{
    std::atomic<int> turn = 0;
    std::atomic<long> wide_turn = 0;
    std::latch latch(THREAD_COUNT);
    int phase_count = 0;
    std::barrier barrier(THREAD_COUNT, [&]() noexcept { phase_count++; });
    const auto take_turn = [](auto &counter, int index) {
        for (auto value = counter.load(); value != index; value = counter.load())
            counter.wait(value);
        std::this_thread::sleep_for(1s);
        ++counter;
        counter.notify_all();
    };
    CHECK(run_threads([&](int index) {
              take_turn(turn, index);
              latch.arrive_and_wait();
              take_turn(wide_turn, index);
              barrier.arrive_and_wait();
              CHECK(turn == THREAD_COUNT && wide_turn == THREAD_COUNT && phase_count == 1);
          }) == 2 * THREAD_COUNT);
}

static std::atomic<int> construction_count, destruction_count;

struct SlowObject {
    int value = 0;

    SlowObject()
    {
        std::this_thread::sleep_for(1s);
        construction_count++;
    }

    ~SlowObject()
    {
        destruction_count++;
    }
};

static void check_static_and_thread_local_objects()
{
    CHECK(run_threads([](int index) {
              static const SlowObject shared_object;
              thread_local SlowObject own_object;
              own_object.value += index;
              std::this_thread::yield();
              CHECK(own_object.value == index + shared_object.value);
          }) == 2);
    CHECK(construction_count == THREAD_COUNT + 1 && destruction_count == THREAD_COUNT);
}

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::future sum = std::async(std::launch::async, [rank] {
        int result;
        MPI_Allreduce(&rank, &result, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        return result;
    });
    CHECK(sum.get() == 1);
    check_locks();
    check_timeouts();
    check_atomic_waits();
    check_static_and_thread_local_objects();
    finish_checks();
    return MPI_Finalize();
}
