// Fails in the way that argv[1] names.
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <thread>

namespace solver
{
template <typename Value> struct Grid {
    [[gnu::noinline]] void refine(Value level)
    {
        throw std::out_of_range("level " + std::to_string(level));
    }
};
} // namespace solver

int main(int argc, char **argv)
{
    if (std::string_view(argv[1]) == "throw")
        solver::Grid<int>().refine(argc);
    std::mutex mutex;
    mutex.lock();
    std::thread([&] {
        mutex.lock(); /* deadlock */
    }).join();
}
