// A recurrence of order k is a first-order one on its last k values, with the companion matrix as
// its coefficient. The array is cut into runs so long that this matrix's power at least halves any
// state: an error in a regrouped state then dies away as the loop's own do. Each run is the plain
// loop from its entering state. Without such a power, so is the whole array.
//
// The states are regrouped in twice the precision, for the reason in order/recurrence_map.hpp.
#include <upsweep/algorithms/higher_order.hpp>

#include <cmath>

#include <upsweep/detail/parallel/blocked_scan.hpp>

#include "algorithms/recurrences/companion_power.hpp"

namespace upsweep::detail::recurrence {
namespace {

// Each run halves a transient, so a loop that is not at rest after this many is wandering.
constexpr std::size_t settling_runs = 64;

/// The plain loop over [first, last). `history` has the last values, oldest first, and then room
/// for a strip.
template <class T>
void filter_serially(std::span<const T> a, const source<T>& b, const sink<T>& y, std::size_t first,
                     std::size_t last, std::vector<T>& history) {
  const std::size_t order = a.size();
  const std::size_t strip = history.size() - order;
  for (; first < last; first += strip) {
    const std::size_t count = std::min(strip, last - first);
    b.copy(first, count, history.data() + order);
    filter_loop(a, history.data() + order, count);
    y.write(first, count, history.data() + order);
    std::copy(history.data() + count, history.data() + count + order, history.data());
  }
}

/// All its memory is allocated before anything is written.
template <class T>
class filter_job {
 public:
  filter_job(std::span<const T> a, const source<T>& b, const sink<T>& y, std::size_t size,
             matrix_power<T> power, std::vector<T> history)
      : a_(a), b_(b), y_(y), size_(size), power_(std::move(power)), history_(std::move(history)) {}

  void run(threads limit) {
    widen_history();
    const std::size_t chunk_size = filter_runs * power_.length;
    const int team = team_for(limit, size_, 4 * chunk_size).count();
    std::vector<workspace> spaces(team);
    for (workspace& own : spaces) {
      own.inputs.resize(chunk_size);
      own.rows.resize(filter_runs * a_.size() + chunk_size);
    }
    blocked_scan(threads(team), {0, size_}, chunk_size,
                 [&](scan_thread& thread) { work(thread, spaces[thread.member()]); });
  }

 private:
  struct alignas(128) workspace {
    run_ends<T> ends;
    std::vector<T> inputs;
    std::vector<T> rows;  // the states that enter the runs, and then the outputs
  };

  void widen_history() {
    for (std::size_t i = 0; i < a_.size(); ++i) state_[i] = order::widened<T>(history_[i]);
  }

  /// Moves the state over the run at `first` by the plain loop.
  void follow_loop(std::size_t first) {
    filter_serially<T>(a_, b_, {}, first, first + power_.length, history_);
    widen_history();
  }

  /// Under a constant input the loop may come to rest, by luck close to the exact steady state,
  /// while one that starts a rounding away wanders far. So the state follows the loop while the
  /// terms, `b[i * filter_runs]` in this run, have been constant from the start. Says if it did.
  bool settle(std::size_t first, const T* b) {
    if (first == 0) constant_ = b[0];
    for (std::size_t i = 0; constant_ != 0 && i < power_.length; ++i) {
      if (b[i * filter_runs] != constant_) constant_ = 0;
    }
    if (constant_ == 0) return false;
    T* const y = history_.data();
    y[a_.size()] = constant_;
    filter_loop(a_, y + a_.size(), 1);
    if (std::equal(y, y + a_.size(), y + 1)) return true;
    if (first >= settling_runs * power_.length) constant_ = 0;
    follow_loop(first);
    return true;
  }

  /// Moves the state over the run at `first`, which is `lane` of `ends`.
  void skip(std::size_t first, const run_ends<T>& ends, std::size_t lane) {
    const std::size_t order = a_.size();
    order::wide<T> next[highest_order];
    bool trusted = ends.reach[lane] <= moderate<T>;
    for (std::size_t i = 0; i < order; ++i) {
      const order::wide<T> from_zero = ends.ring[ends.row(power_.length - order + i) + lane];
      next[i] = from_zero;
      for (std::size_t j = 0; j < order; ++j) {
        next[i] = power_.entries[j * order + i].apply(state_[j], next[i]);
      }
      const double value = order::rounded(next[i]);
      const bool cancels = value == 0 && order::rounded(from_zero) != 0;
      trusted = trusted && !cancels && std::fabs(value) <= moderate<T> &&
                std::fabs(history_[i]) <= moderate<T>;
    }
    if (!trusted) return follow_loop(first);
    for (std::size_t i = 0; i < order; ++i) {
      state_[i] = order::normalised(next[i]);
      history_[i] = static_cast<T>(order::rounded(next[i]));
    }
  }

  void work(scan_thread& thread, workspace& own) {
    [[maybe_unused]] const simd::ieee_scope scope;
    const kernels<T>& kernel = active_kernels<T>();
    const std::size_t order = a_.size();
    const std::size_t length = power_.length;
    T* const inputs = own.inputs.data();
    T* const outputs = own.rows.data() + filter_runs * order;
    const auto up_sweep = [&](index_range chunk) {
      const bool whole = chunk.count == own.inputs.size();
      if (!whole) b_.copy(chunk.first, chunk.count, outputs);  // what follows is never used
      const T* b = whole ? b_.read(chunk.first, chunk.count, outputs) : outputs;
      kernel.filter_up_sweep(a_, length, b, inputs, own.ends);
    };
    const auto spine = [&](index_range chunk) {
      for (std::size_t j = 0, first = chunk.first; first < chunk.end(); ++j, first += length) {
        for (std::size_t i = 0; i < order; ++i) own.rows[i * filter_runs + j] = history_[i];
        if (first + length <= chunk.end() && !settle(first, inputs + j)) skip(first, own.ends, j);
      }
    };
    const auto down_sweep = [&](index_range chunk) {
      kernel.filter_down_sweep(a_, length, inputs, outputs);
      y_.write(chunk.first, chunk.count, inputs);
    };
    thread.run(up_sweep, spine, down_sweep);
  }

  std::span<const T> a_;
  const source<T>& b_;
  const sink<T>& y_;
  std::size_t size_;
  matrix_power<T> power_;
  std::vector<T> history_;  // starts with the state, rounded
  order::wide<T> state_[highest_order];
  T constant_ = 0;  // every term so far, or 0
};

}  // namespace

template <class T>
void filter([[maybe_unused]] threads limit, const number_list& coefficients, const source<T>& b,
            const sink<T>& y, std::size_t size, const number_list& initial) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  const std::vector<T> a(coefficients.values.begin(), coefficients.values.end());
  std::vector<T> history(initial.values.rbegin(), initial.values.rend());
  history.resize(a.size() + std::min(size, std::max(filter_run_unit, a.size())));
  if constexpr (regroupable<T>) {
    if (auto power = halving_power<T>(a, size)) {
      return filter_job<T>(a, b, y, size, std::move(*power), std::move(history)).run(limit);
    }
  }
  const std::size_t between_polls = steps_between_polls / (a.size() + 1) + history.size();
  for (std::size_t first = 0; first < size; first += between_polls) {
    if (first > 0) parallel::interruption_point();
    filter_serially<T>(a, b, y, first, std::min(size, first + between_polls), history);
  }
}

UPSWEEP_RECURRENCE_IN(filter, float)
UPSWEEP_RECURRENCE_IN(filter, double)
UPSWEEP_RECURRENCE_IN(filter, long double)

}  // namespace upsweep::detail::recurrence
