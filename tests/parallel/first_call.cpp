// A process whose first call runs out of memory while oneTBB counts the cores. It is a program of
// its own, since the other tests start in an arena. The fault that it looks for is a hang.
#include <atomic>
#include <cstdlib>
#include <new>
#include <utility>

#include <upsweep/detail/parallel/team.hpp>

namespace {
thread_local bool exhausted = false;
}  // namespace

void* operator new(std::size_t bytes) {
  void* const memory = std::exchange(exhausted, false) ? nullptr : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

int main() {
  std::atomic<int> members = 0;
  exhausted = true;
  for (int call = 0; call < 2; ++call) {
    try {
      upsweep::parallel::run_team(2, [&](int) { ++members; });
    } catch (const std::bad_alloc&) {
      continue;
    }
  }
  return members == 4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
