// Runs teams on the threads of an OpenMP runtime that the program already has. Those spin for
// milliseconds after each parallel region, so oneTBB's workers would have to fight them for cores.
#pragma once

#include <utility>

namespace upsweep::parallel {

struct openmp_threads {
  /// The runtime's GOMP_parallel, which LLVM's and Intel's export too. It calls `work(data)` on
  /// each of `count` threads, the caller among them, or on fewer.
  void (*region)(void (*work)(void*), void* data, unsigned count, unsigned flags) = nullptr;
  /// That of the program's own regions. After a narrower one, GCC's runtime ends the idle threads.
  unsigned count = 0;

  /// Lends `lent` to the teams that this thread starts, while it lives. Null means oneTBB's.
  class scope {
   public:
    explicit scope(const openmp_threads* lent) : outer_(std::exchange(current, lent)) {}
    ~scope() { current = outer_; }
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;

   private:
    const openmp_threads* outer_;
  };

  static inline thread_local const openmp_threads* current = nullptr;
};

}  // namespace upsweep::parallel
