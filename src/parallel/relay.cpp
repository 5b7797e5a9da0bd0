// The relay, which runs the spine of blocked_scan(): threads claim chunks in order, and take their
// turns in that order. A runner waits only for chunks that running threads have claimed.
#include <upsweep/detail/parallel/blocked_scan.hpp>

#include <hwy/cache_control.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <new>
#include <thread>
#include <utility>

#include <upsweep/detail/parallel/interrupt.hpp>

namespace upsweep::detail {
namespace {

using relay_clock = std::chrono::steady_clock;

// About 5 us of spinning: most turns come sooner than a trip through the scheduler would end.
constexpr int spins_before_yield = 200;

// A runner judges its waiting over windows at least this long: about a hundred chunks.
constexpr std::chrono::milliseconds patience{1};

// A sleeping runner looks this often for the end of the work, which it would otherwise delay.
constexpr std::chrono::microseconds nap_step{200};
constexpr std::size_t long_nap_steps = 1000;  // many times what finding a crowd costs

// A yield that returns sooner found no other thread wanting the core. Such waits are no sign of a
// crowd: a virtual machine makes them whenever the host takes a team-mate's core for a while.
constexpr std::chrono::microseconds shortest_switch{5};

struct relay_state {
  index_range all;
  std::size_t chunk_size;
  std::size_t chunks = (all.count + chunk_size - 1) / chunk_size;
  std::atomic<bool> abandoned = false;
  std::atomic<int> running = 0;
  std::atomic<relay_clock::time_point> last_departure{};
  alignas(128) std::atomic<std::size_t> unclaimed = 0;
  alignas(128) std::atomic<std::size_t> turn = 0;
};

struct relay_abandoned {};

class relay_runner final : public scan_thread {
 public:
  relay_runner(relay_state& relay, int member) : relay_(relay), member_(member) {
    ++relay_.running;
  }

  index_range claim() override {
    has_begun_ = true;
    parallel::interruption_point();
    if (std::exchange(crowded_, false)) step_aside();
    const bool abandoned = relay_.abandoned.load(std::memory_order_relaxed);
    chunk_ = abandoned ? relay_.chunks : relay_.unclaimed.fetch_add(1, std::memory_order_relaxed);
    const std::size_t offset = std::min(chunk_ * relay_.chunk_size, relay_.all.count);
    return {relay_.all.first + offset, std::min(relay_.chunk_size, relay_.all.count - offset)};
  }

  void take_turn(function_ref<void()> spine) override {
    for (int spin = 0; spin < spins_before_yield && !my_turn(); ++spin) hwy::Pause();
    if (!my_turn()) yield_until_turn();
    spine();
    relay_.turn.store(chunk_ + 1, std::memory_order_release);
  }

  void stop() override { relay_.unclaimed = relay_.chunks; }
  [[nodiscard]] std::size_t member() const override { return member_; }

  /// Leaves the work to the others, and says so, unless this runner has begun on it.
  bool withdraw() {
    if (!has_begun_) --relay_.running;
    return !has_begun_;
  }

 private:
  [[nodiscard]] bool my_turn() const {
    return relay_.turn.load(std::memory_order_acquire) == chunk_;
  }

  void yield_until_turn() {
    auto now = relay_clock::now();
    while (!my_turn()) {
      if (relay_.abandoned.load(std::memory_order_relaxed)) throw relay_abandoned{};
      std::this_thread::yield();
      const auto before = std::exchange(now, relay_clock::now());
      if (now - before < shortest_switch) continue;
      waited_ += now - before;
      ++waits_;
    }
    if (now - window_start_ < patience || waits_ < 4) return;
    crowded_ = waited_ * 3 > now - window_start_ && relay_.last_departure.load() < window_start_;
    // A team-mate gives the core back within a chunk's time. Another program keeps it.
    if (crowded_ && waited_ > waits_ * patience) {
      nap_steps_ = std::max(nap_steps_, long_nap_steps);
    }
    window_start_ = now;
    waited_ = {};
    waits_ = 0;
  }

  // With more runners than free cores, each hand-over waits for the scheduler, and fewer runners
  // are faster. So one that often lends its core sleeps: one per window, but never the last. The
  // first nap is short, since two runners may only have been woken on one core, and waking again
  // finds the idle one. Later naps grow quickly.
  void step_aside() {
    int running = relay_.running.load();
    if (running <= 1 || !relay_.running.compare_exchange_strong(running, running - 1)) return;
    relay_.last_departure = relay_clock::now();
    for (std::size_t k = 0; k < nap_steps_; ++k) {
      if (relay_.abandoned || relay_.unclaimed >= relay_.chunks) break;
      std::this_thread::sleep_for(nap_step);
      parallel::interruption_point();
    }
    nap_steps_ *= 16;
    ++relay_.running;
    window_start_ = relay_clock::now();
  }

  relay_state& relay_;
  std::size_t member_;
  std::size_t chunk_ = 0;
  relay_clock::time_point window_start_ = relay_clock::now();
  relay_clock::duration waited_{};
  int waits_ = 0;
  std::size_t nap_steps_ = 1;
  bool crowded_ = false;
  bool has_begun_ = false;
};

}  // namespace

void blocked_scan(threads limit, index_range all, std::size_t chunk_size,
                  function_ref<void(scan_thread&)> body) {
  relay_state relay{all, chunk_size};
  const std::size_t chunks = relay.chunks;
  const std::size_t size = chunks > 1 ? std::min<std::size_t>(limit.count(), chunks) : chunks;
  parallel::run_team(static_cast<int>(size), [&](int member) {
    if (relay.unclaimed.load(std::memory_order_relaxed) >= chunks) return;
    relay_runner self(relay, member);
    try {
      body(self);
    } catch (const relay_abandoned&) {  // the runner that failed reports the cause
    } catch (const std::bad_alloc&) {
      if (self.withdraw()) return;  // it had no room for its buffers, but the others may be writing
      relay.abandoned = true;
      throw;
    } catch (...) {
      relay.abandoned = true;
      throw;
    }
  });
  if (relay.running == 0 && relay.unclaimed < chunks) throw std::bad_alloc();
}

}  // namespace upsweep::detail
