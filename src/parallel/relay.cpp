#include <upsweep/detail/parallel/relay.hpp>

#include <hwy/cache_control.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <new>
#include <thread>
#include <utility>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/parallel/team.hpp>

namespace upsweep::parallel {
namespace {

using relay_clock = std::chrono::steady_clock;

// About 5 us of spinning: most turns come sooner than a trip through the scheduler would end.
constexpr int spins_before_yield = 200;

// A runner judges its waiting over windows at least this long: about a hundred chunks.
constexpr std::chrono::milliseconds patience{1};

// A sleeping runner looks this often for the end of the work, which it would otherwise delay.
constexpr std::chrono::microseconds nap_slice{200};
constexpr std::size_t long_nap_slices = 1000;  // many times what finding a crowd costs

// A yield that returns sooner found no other thread wanting the core. Such waits are no sign of a
// crowd: a virtual machine makes them whenever the host takes a team-mate's core for a while.
constexpr std::chrono::microseconds shortest_switch{5};

struct relay_state {
  std::size_t chunks = 0;
  std::atomic<bool> abandoned = false;
  std::atomic<int> running = 0;
  std::atomic<relay_clock::time_point> last_departure{};
  alignas(128) std::atomic<std::size_t> unclaimed = 0;
  alignas(128) std::atomic<std::size_t> turn = 0;
};

struct relay_abandoned {};

class relay_runner final : public runner {
 public:
  explicit relay_runner(relay_state& relay) : relay_(relay) { ++relay_.running; }

  std::size_t claim() override {
    has_begun_ = true;
    interruption_point();
    if (std::exchange(crowded_, false)) step_aside();
    if (relay_.abandoned.load(std::memory_order_relaxed)) return none;
    chunk_ = relay_.unclaimed.fetch_add(1, std::memory_order_relaxed);
    return chunk_ < relay_.chunks ? chunk_ : none;
  }

  void take_turn(detail::function_ref<void()> link) override {
    for (int spin = 0; spin < spins_before_yield && !my_turn(); ++spin) hwy::Pause();
    if (!my_turn()) yield_until_turn();
    link();
    relay_.turn.store(chunk_ + 1, std::memory_order_release);
  }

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
      nap_slices_ = std::max(nap_slices_, long_nap_slices);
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
    for (std::size_t k = 0; k < nap_slices_; ++k) {
      if (relay_.abandoned || relay_.unclaimed >= relay_.chunks) break;
      std::this_thread::sleep_for(nap_slice);
      interruption_point();
    }
    nap_slices_ *= 16;
    ++relay_.running;
    window_start_ = relay_clock::now();
  }

  relay_state& relay_;
  std::size_t chunk_ = none;
  relay_clock::time_point window_start_ = relay_clock::now();
  relay_clock::duration waited_{};
  int waits_ = 0;
  std::size_t nap_slices_ = 1;
  bool crowded_ = false;
  bool has_begun_ = false;
};

}  // namespace

void run_relay(threads limit, std::size_t chunks, detail::function_ref<void(runner&)> body) {
  relay_state relay;
  relay.chunks = chunks;
  const std::size_t size = chunks > 1 ? std::min<std::size_t>(limit.count(), chunks) : chunks;
  run_team(static_cast<int>(size), [&](int) {
    if (relay.unclaimed.load(std::memory_order_relaxed) >= chunks) return;
    relay_runner self(relay);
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

}  // namespace upsweep::parallel
