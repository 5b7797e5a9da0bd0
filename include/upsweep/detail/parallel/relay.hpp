// One pass over an array in parallel, with a carry handed from chunk to chunk in order.
#pragma once

#include <cstddef>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::parallel {

/// One thread's hold on a relay.
class runner {
 public:
  static constexpr std::size_t none = static_cast<std::size_t>(-1);

  /// The next unclaimed chunk, or `none` when this thread should stop. Each claimed chunk must
  /// take its turn before the thread claims another.
  virtual std::size_t claim() = 0;

  /// Calls `link` once every earlier chunk has had its turn. Turns never overlap, and each sees
  /// what the earlier ones wrote, so `link` may update a shared carry without a lock.
  virtual void take_turn(detail::function_ref<void()> link) = 0;

 protected:
  ~runner() = default;
};

/// Runs `body` on up to `limit` threads, which between them claim chunks 0 to `chunks` - 1 in
/// order. A thread waits only for chunks that running threads have claimed. If one throws, the
/// others unwind from take_turn(), and the exception reaches the caller.
void run_relay(threads limit, std::size_t chunks, detail::function_ref<void(runner&)> body);

}  // namespace upsweep::parallel
