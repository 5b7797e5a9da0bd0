// The wide tree's kernels. Vectors add to part of a node, and rank a mass among its entries.
#include "simd/targets.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>
#include <utility>

#include <upsweep/detail/trees/common.hpp>
#include <upsweep/detail/trees/float_search.hpp>
#include <upsweep/detail/trees/wide_rows.hpp>

#include "trees/wide_nodes.hpp"

#include "simd/each_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::trees::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Searches in flight at once: enough misses to fill the queue between L1 and memory.
constexpr std::size_t search_group = 32;

template <class T>
void add_upwards(wide_rows<T>& rows, std::size_t i, T delta) {
  using U = hwy::UnsignedFromSize<sizeof(T)>;
  constexpr std::size_t width = wide_rows<T>::width;
  const hn::CappedTag<U, width> d;
  const auto change = hn::Set(d, static_cast<U>(delta));
  const std::size_t height = rows.height;
#pragma GCC unroll 16
  for (std::size_t row = 0; row < wide_rows<T>::most_rows; ++row, i /= width) {
    if (row == height) break;
    U* node = reinterpret_cast<U*>(rows.sums[row].data()) + (i & ~(width - 1));
    const U* mask = lanes_from<U, width>[i % width + (row > 0 ? 1 : 0)].data();
#pragma GCC unroll 16
    for (std::size_t j = 0; j < width; j += hn::MaxLanes(d)) {
      const auto part = hn::And(change, hn::Load(d, mask + j));
      hn::Store(hn::Add(hn::Load(d, node + j), part), d, node + j);
    }
  }
}

// How many entries of a node exceed `mass`.
template <class T>
HWY_INLINE std::size_t count_above(const T* node, T mass) {
  constexpr std::size_t width = wide_rows<T>::width;
  using Fixed = detail::fixed_t<T>;  // Highway knows only one of long and long long
  const hn::CappedTag<Fixed, width> d;
  const auto limit = hn::Set(d, mass);
  std::size_t above = 0;
#pragma GCC unroll 16
  for (std::size_t j = 0; j < width; j += hn::MaxLanes(d)) {
    above += hn::CountTrue(d, hn::Lt(limit, hn::Load(d, reinterpret_cast<const Fixed*>(node) + j)));
  }
  return above;
}

// Moves `at` from a node of `row` to the entry of it that holds the rest of the mass.
template <class T>
HWY_INLINE void descend(const wide_rows<T>& rows, std::size_t row, descent<T>& at) {
  constexpr std::size_t width = wide_rows<T>::width;
  const T* sums = rows.sums[row].data();
  const std::size_t first = at.index * width;
  const std::size_t next = first + width - count_above(sums + first, at.rest);
  // Rounding, or negative values, could otherwise lead past the last value.
  const std::size_t last = (rows.size - 1) >> (wide_rows<T>::bits * row);
  at.index = std::min(row > 0 ? next - 1 : next, last);
  if (row > 0) at.rest = detail::difference(at.rest, sums[at.index]);
}

template <class T>
std::size_t search_one(const wide_rows<T>& rows, T mass) {
  descent<T> at{0, detail::guiding_mass(mass)};
  for (std::size_t row = rows.height; --row > 0;) descend(rows, row, at);
  descend(rows, 0, at);
  return settle(rows, mass, at);
}

// Row by row over a group of searches, so that their cache misses overlap.
template <class T>
void search_many(const wide_rows<T>& rows, const T* masses, std::size_t n, std::size_t* out) {
  std::array<descent<T>, search_group> group;
  for (std::size_t first = 0; first < n; first += search_group) {
    const std::size_t count = std::min(search_group, n - first);
    for (std::size_t j = 0; j < count; ++j) group[j] = {0, detail::guiding_mass(masses[first + j])};
    for (std::size_t row = rows.height; --row > 0;) {
      for (std::size_t j = 0; j < count; ++j) {
        descend(rows, row, group[j]);
        const T* child = rows.sums[row - 1].data() + group[j].index * wide_rows<T>::width;
        __builtin_prefetch(child);
        __builtin_prefetch(child + wide_rows<T>::width - 1);
      }
    }
    for (std::size_t j = 0; j < count; ++j) {
      descend(rows, 0, group[j]);
      out[first + j] = settle(rows, masses[first + j], group[j]);
    }
  }
}

}  // namespace upsweep::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::trees {

// A prefix asks for its lowest entries this many queries early, which covers a trip to memory.
constexpr std::size_t prefix_lookahead = 32;
// Values that fit in this much are in L2 already, so nothing is fetched ahead for them.
constexpr std::size_t cached_bytes = std::size_t{512} << 10;

template <class T>
void add_to(wide_rows<T>& rows, std::size_t i, T delta) {
  UPSWEEP_DISPATCH(add_upwards<T>)(rows, i, delta);
}

template <class T>
[[gnu::noinline]] void add_through_queue(wide_rows<T>& rows, std::size_t i, T delta) {
  constexpr std::size_t width = wide_rows<T>::width;
  detail::add_queue<T>& queue = rows.queue;
  for (std::size_t row = 0, entry = i; row < 3; ++row, entry /= width) {
    const T* node = rows.sums[row].data() + entry / width * width;
    __builtin_prefetch(node, 1);
    __builtin_prefetch(node + width - 1, 1);
  }
  rows.current = 0;
  const auto oldest = std::exchange(queue.waiting[queue.adds % queue.length], {i, delta});
  add_to(rows, oldest.index, oldest.delta);
}

template <class T>
void drain_queue(wide_rows<T>& rows) {
  const std::atomic_ref draining(rows.queue.draining);
  while (draining.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  for (auto& add : rows.queue.waiting) {
    if (add.delta != 0) add_to(rows, add.index, std::exchange(add.delta, 0));
  }
  rows.queue.adds = 0;
  std::atomic_ref(rows.current).store(rows.size, std::memory_order_release);
  draining.store(false, std::memory_order_release);
}

template <class T>
std::size_t search(const wide_rows<T>& rows, T mass) {
  return rows.size == 0 ? 0 : UPSWEEP_DISPATCH(search_one<T>)(rows, mass);
}

template <class T>
void searches(const wide_rows<T>& rows, const T* masses, std::size_t n, std::size_t* out) {
  if (rows.size > 0) return UPSWEEP_DISPATCH(search_many<T>)(rows, masses, n, out);
  std::fill_n(out, n, 0);
}

}  // namespace upsweep::trees

namespace upsweep::detail {

template <class T>
void wide_kernels<T>::build(threads limit, wide_rows<T>& rows, std::size_t n, loader load) {
  trees::build_rows(limit, rows, n, load);
}

template <class T>
T wide_kernels<T>::get(const wide_rows<T>& rows, std::size_t i) {
  if constexpr (wide_rows<T>::rounds) return rows.totals[0][i];
  return difference(rows.sums[0][i], trees::before_in_node(rows, i));
}

template <class T>
void wide_kernels<T>::add(wide_rows<T>& rows, std::size_t i, T delta) {
  if constexpr (wide_rows<T>::rounds) {
    set(rows, i, get(rows, i) + delta);
  } else if (rows.size * sizeof(T) <= trees::cached_bytes ||
             ++rows.queue.adds <= rows.queue.patience) {
    trees::add_to(rows, i, delta);
  } else {
    trees::add_through_queue(rows, i, delta);
  }
}

template <class T>
void wide_kernels<T>::drain(wide_rows<T>& rows) {
  if constexpr (!wide_rows<T>::rounds) trees::drain_queue(rows);
}

template <class T>
void wide_kernels<T>::set(wide_rows<T>& rows, std::size_t i, T value) {
  if constexpr (wide_rows<T>::rounds) {
    trees::recompute_upwards(rows, i, value);
  } else {
    trees::add_to(rows, i, difference(value, get(rows, i)));
  }
}

template <class T>
T wide_kernels<T>::sum_through(const wide_rows<T>& rows, std::size_t i) {
  return rows.sum_through(i);
}

template <class T>
T wide_kernels<T>::range(const wide_rows<T>& rows, std::size_t first, std::size_t last) {
  if constexpr (wide_rows<T>::rounds) {
    return trees::sum_inside(rows, first, last);
  } else {
    return difference(rows.sum_through(last - 1), rows.sum_through(first - 1));
  }
}

template <class T>
std::size_t wide_kernels<T>::search(const wide_rows<T>& rows, T mass) {
  return trees::search(rows, mass);
}

template <class T>
void wide_kernels<T>::searches(const wide_rows<T>& rows, const T* masses, std::size_t n,
                               std::size_t* out) {
  trees::searches(rows, masses, n, out);
}

template <class T>
void wide_kernels<T>::prefixes(const wide_rows<T>& rows, const std::size_t* counts, std::size_t n,
                               T* out) {
  const auto answer = [&](std::size_t j) {
    out[j] = counts[j] == 0 ? T(0) : rows.sum_through(counts[j] - 1);
  };
  std::size_t j = 0;
  if (rows.size * sizeof(T) > trees::cached_bytes) {
    for (; j + trees::prefix_lookahead < n; ++j) {
      const std::size_t k = counts[j + trees::prefix_lookahead];
      const std::size_t i = k - (k > 0 ? 1 : 0);
      __builtin_prefetch(rows.sums[0].data() + i);
      __builtin_prefetch(rows.sums[1].data() + i / wide_rows<T>::width);
      answer(j);
    }
  }
  for (; j < n; ++j) answer(j);
}

template struct wide_kernels<int>;
template struct wide_kernels<unsigned>;
template struct wide_kernels<long>;
template struct wide_kernels<unsigned long>;
template struct wide_kernels<long long>;
template struct wide_kernels<unsigned long long>;
template struct wide_kernels<float>;
template struct wide_kernels<double>;

}  // namespace upsweep::detail
#endif
