#include <upsweep/detail/parallel/interrupt.hpp>

#include "parallel/watch.hpp"

namespace upsweep::parallel {
namespace {

// Quick to a person, and long beside the 5 ms for which Python may keep the asker waiting.
constexpr std::chrono::milliseconds between_looks{100};

struct interrupted {};

}  // namespace

void watch::look() {
  using std::chrono::steady_clock;
  if (std::this_thread::get_id() != owner_ || stopped() || steady_clock::now() < next_look_) return;
  const scope unwatched(nullptr);
  if (next_look_ != steady_clock::time_point() && should_stop_()) stopped_ = true;
  next_look_ = steady_clock::now() + between_looks;
}

bool run_watched(detail::function_ref<bool()> should_stop, detail::function_ref<void()> work) {
  watch own(should_stop);
  const watch::scope watched(should_stop ? &own : nullptr);
  try {
    work();
  } catch (...) {
    if (!own.stopped()) throw;
  }
  return !own.stopped();
}

void interruption_point() {
  watch* const own = watch::current;
  if (own == nullptr) return;
  own->look();
  if (own->stopped()) throw interrupted{};
}

}  // namespace upsweep::parallel
