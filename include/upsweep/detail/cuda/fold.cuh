// Turning a row of totals into their prefixes, with the bits of one thread's left-to-right fold.
//
// A warp scans exact totals in parallel. A partial of a product or of log-sum-exp is an exact
// *scale* (an exponent, or a peak) and a *value* that rounds. The scales are scanned in parallel.
// Given those, all that is costly in each step is known beforehand, as its *link*, and the chain
// that remains has a multiplication or an addition or two a step. Other totals take one thread.
#pragma once

#include <upsweep/detail/cuda/staging.cuh>

namespace upsweep::cuda::detail {

/// `operator()` combines scales, and follow() takes a value over a link.
template <class Algebra>
struct chain;

/// Each tidy mantissa at most halves the value, so it stays normal over a tile's totals.
template <>
struct chain<order::product_algebra<double>> {
  using partial = order::scaled<double>;
  using scale = std::int64_t;
  using link = double;
  static constexpr scale no_scale = 0;
  static constexpr double no_value = 1;

  UPSWEEP_DEVICE scale operator()(scale a, scale b) const { return a + b; }
  UPSWEEP_DEVICE static scale scale_of(const partial& total) { return total.exponent; }
  UPSWEEP_DEVICE static link link_of(scale, const partial& total) { return total.mantissa; }
  UPSWEEP_DEVICE static double follow(double value, link next) { return order::times(value, next); }
  UPSWEEP_DEVICE static partial joined(scale at, double value) { return order::split(value, at); }
};

/// log_sum_algebra::merge, in two halves. Peaks are not associative past a NaN, but from there on
/// every value is NaN.
template <>
struct chain<order::log_sum_algebra<double>> {
  using algebra = order::log_sum_algebra<double>;
  using partial = algebra::partial_type;
  using scale = double;
  struct link {
    double weight;
    double term;
    bool rises;
  };
  static constexpr scale no_scale = upsweep::detail::lowest<double>;
  static constexpr double no_value = -1;  // the total weight is one more

  UPSWEEP_DEVICE scale operator()(scale a, scale b) const { return b > a ? b : a; }
  UPSWEEP_DEVICE static scale scale_of(const partial& total) { return total.peak; }

  UPSWEEP_DEVICE static link link_of(scale before, const partial& total) {
    const double weight = algebra::weigh(before, total.peak);
    const bool rises = total.peak > before;
    return {weight, rises ? total.rest : order::times(1 + total.rest, weight), rises};
  }

  UPSWEEP_DEVICE static double follow(double value, const link& next) {
    return (next.rises ? order::times(1 + value, next.weight) : value) + next.term;
  }

  UPSWEEP_DEVICE static partial joined(scale at, double value) { return {at, value}; }
};

template <class Form>
concept chained = requires {
  typename chain<typename Form::algebra>::link;
};

/// Each lane takes `Each` neighbours.
template <class Form, unsigned Each>
UPSWEEP_DEVICE void fold_chain(typename Form::partial* totals, unsigned count) {
  using steps = chain<typename Form::algebra>;
  const unsigned lane = threadIdx.x % warp_size;
  const unsigned first = lane * Each;

  typename Form::partial own[Each];
  typename steps::scale scales[Each + 1] = {steps::no_scale};
  UPSWEEP_UNROLL(Each)
  for (unsigned k = 0; k < Each; ++k) {
    own[k] = Form::algebra::tidy(totals[least(first + k, count - 1)]);
    scales[0] = steps{}(scales[0], steps::scale_of(own[k]));
  }
  __syncwarp();
  scales[0] = detail::shuffle(
      detail::scan_lanes<network::sklansky, warp_levels>(scales[0], steps{}, lane, warp_size),
      lane - 1);
  if (lane == 0) scales[0] = steps::no_scale;

  typename steps::link links[Each];
  UPSWEEP_UNROLL(Each)
  for (unsigned k = 0; k < Each; ++k) {
    links[k] = steps::link_of(scales[k], own[k]);
    scales[k + 1] = steps{}(scales[k], steps::scale_of(own[k]));
  }

  // The value passes from lane to lane, and each keeps the one that reached it.
  double entering = steps::no_value;
  UPSWEEP_UNROLL(1)
  for (unsigned turn = 0; (turn + 1) * Each < count; ++turn) {
    double value = entering;
    UPSWEEP_UNROLL(Each)
    for (const auto& link : links) value = steps::follow(value, link);
    value = detail::shuffle(value, turn);
    if (lane > turn) entering = value;
  }

  UPSWEEP_UNROLL(Each)
  for (unsigned k = 0; k < Each; ++k) {
    entering = steps::follow(entering, links[k]);
    if (first + k < count) totals[first + k] = steps::joined(scales[k + 1], entering);
  }
}

/// Each lane takes `Each` neighbours.
template <unsigned Each, class Form, class T>
UPSWEEP_DEVICE void fold_exactly(const Form& form, T* totals, unsigned count) {
  const unsigned lane = threadIdx.x % warp_size;
  const unsigned first = lane * Each;
  maybe<T> run;
  UPSWEEP_UNROLL(cheap<Form> ? Each : 1)
  for (unsigned k = 0; k < Each; ++k) {
    if (first + k < count) run = detail::join(form, run, totals[first + k]);
  }
  const unsigned lanes = (count + Each - 1) / Each;
  const T through = detail::scan_lanes<network::sklansky, warp_levels>(*run, form, lane, lanes);
  run = detail::shuffle(through, lane - 1);
  run.present = lane != 0;
  UPSWEEP_UNROLL(cheap<Form> ? Each : 1)
  for (unsigned k = 0; k < Each; ++k) {
    if (first + k < count) run = totals[first + k] = detail::join(form, run, totals[first + k]);
  }
}

template <class Form, class T>
UPSWEEP_DEVICE void fold_by_thread(const Form& form, T* totals, unsigned count) {
  if (count == 0) return;
  T run = totals[0];
  UPSWEEP_UNROLL(cheap<Form> ? 8 : 1)
  for (unsigned i = 1; i < count; ++i) totals[i] = run = form.combine(run, totals[i]);
}

template <class Form, unsigned N, class T = typename Form::partial>
using totals_row = cells<T, N, (alignof(T) > chunk_bytes ? alignof(T) : chunk_bytes)>;

/// fold_by_thread() on a whole row. In a sum that is the longest chain in a tile's life, so it is
/// laid out flat, for the loads to run ahead of the additions.
template <class Form, class T, unsigned N, std::size_t Alignment>
UPSWEEP_DEVICE void fold_whole_row(const Form& form, cells<T, N, Alignment>& row) {
  constexpr unsigned width = widest<T>;
  auto* packs = reinterpret_cast<pack<T, width>*>(&row);
  maybe<T> run;
  UPSWEEP_UNROLL(N / width)
  for (unsigned i = 0; i < N / width; ++i) {
    pack<T, width> totals = packs[i];
    UPSWEEP_UNROLL(width)
    for (unsigned k = 0; k < width; ++k) run = totals[k] = detail::join(form, run, totals[k]);
    packs[i] = totals;
  }
}

/// Folds the `count` > 0 totals from `first`. Every lane calls this, and may then read them.
template <class Form, class T, unsigned N, std::size_t Alignment>
UPSWEEP_DEVICE void fold_by_warp(const Form& form, cells<T, N, Alignment>& row, unsigned first,
                                 unsigned count) {
  if constexpr (Form::exact) {
    detail::fold_exactly<N / warp_size>(form, &row[first], count);
  } else if constexpr (chained<Form>) {
    detail::fold_chain<Form, N / warp_size>(&row[first], count);
  } else if (threadIdx.x % warp_size == 0) {
    if (cheap<Form> && count == N) {
      if constexpr (cheap<Form>) detail::fold_whole_row(form, row);
    } else {
      detail::fold_by_thread(form, &row[first], count);
    }
  }
  __syncwarp();
}

}  // namespace upsweep::cuda::detail
