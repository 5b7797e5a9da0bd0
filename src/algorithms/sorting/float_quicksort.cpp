// The stable sort of floats alone, by the quicksort of their bits as signed integers. That puts the
// negative ones in reverse, which is then undone. Only zeros and NaNs can be equal with different
// bits, so those are set aside first, in their order.
//
// vqsort's own sort of floats would not do: it depends on the floating-point mode, and mixes up the
// zeros. Highway 1.0.3 also loses infinities, and later releases replace each NaN.
#include "simd/targets.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <mutex>

#include <upsweep/detail/memory/room.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

#include "algorithms/sorting/methods.hpp"

#include "simd/each_target.hpp"

#include "algorithms/sorting/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::sorting::HWY_NAMESPACE {

/// The numbers of NaNs, of zeros, and of negative zeros. T is signed, and can hold `n`.
template <class T>
std::array<std::size_t, 3> count_ties(const T* keys, std::size_t n, T infinity) {
  const hn::ScalableTag<T> d;
  auto nans = hn::Zero(d), zeros = nans, negative_zeros = nans;
  const auto count = [&](auto v) HWY_ATTR {
    const auto magnitude = hn::And(v, hn::Set(d, hwy::LimitsMax<T>()));
    nans -= hn::VecFromMask(d, hn::Gt(magnitude, hn::Set(d, infinity)));
    zeros -= hn::VecFromMask(d, hn::Eq(magnitude, hn::Zero(d)));
    negative_zeros -= hn::VecFromMask(d, hn::Eq(v, hn::Set(d, hwy::LimitsMin<T>())));
  };
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= n; i += hn::Lanes(d)) {
    simd::prefetch_ahead(keys + i);
    count(hn::LoadU(d, keys + i));
  }
  for (; i < n; ++i) count(hn::IfThenElse(hn::FirstN(d, 1), hn::Set(d, keys[i]), hn::Set(d, 1)));
  const auto total = [&](auto v) HWY_ATTR {
    return static_cast<std::size_t>(hn::GetLane(hn::SumOfLanes(d, v)));
  };
  return {total(nans), total(zeros), total(negative_zeros)};
}

/// Keeps the keys with magnitudes from `low` to `high`, and returns their number. The others go in
/// order to `aside`, which has room for a vector more.
template <class T>
std::size_t keep_between(T* keys, std::size_t n, T low, T high, T* aside) {
  const key_tag<T> d;
  std::size_t kept = 0, i = 0;
  for (; i + hn::Lanes(d) <= n; i += hn::Lanes(d)) {
    const auto v = hn::LoadU(d, keys + i);
    const auto magnitude = hn::And(v, hn::Set(d, hwy::LimitsMax<T>()));
    const auto out =
        hn::Or(hn::Lt(magnitude, hn::Set(d, low)), hn::Gt(magnitude, hn::Set(d, high)));
    hn::StoreU(chosen_first(d, v, out), d, aside + (i - kept));
    hn::StoreU(chosen_first(d, v, hn::Not(out)), d, keys + kept);
    kept += hn::Lanes(d) - hn::CountTrue(d, out);
  }
  for (; i < n; ++i) {
    const T magnitude = keys[i] & hwy::LimitsMax<T>();
    (magnitude < low || magnitude > high ? aside[i - kept] : keys[kept++]) = keys[i];
  }
  return kept;
}

template <class T>
void reverse_keys(T* first, T* last) {
  const hn::ScalableTag<T> d;
  constexpr std::ptrdiff_t lanes = hn::MaxLanes(d);
  for (; last - first >= 2 * lanes; first += lanes, last -= lanes) {
    const auto front = hn::LoadU(d, first);
    hn::StoreU(hn::Reverse(d, hn::LoadU(d, last - lanes)), d, first);
    hn::StoreU(hn::Reverse(d, front), d, last - lanes);
  }
  std::reverse(first, last);
}

}  // namespace upsweep::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::sorting {
namespace {

// Keys for a thread to count at a time. With an eighth of this, waking it cost more than it saved.
constexpr std::size_t counted_at_once = std::size_t{1} << 22;

/// How many keys to set aside. Zeros need not be, if none is negative.
struct ties {
  std::size_t nans;
  std::size_t zeros;
};

template <class T>
ties find_ties(threads limit, const T* keys, std::size_t n, T infinity) {
  const auto count = UPSWEEP_DISPATCH(count_ties<T>);
  std::array<std::size_t, 3> totals{};
  if (n <= counted_at_once) {
    totals = count(keys, n, infinity);
  } else {
    std::mutex adding;
    parallel::for_ranges(limit, n, counted_at_once, [&](std::size_t first, std::size_t last) {
      const auto part = count(keys + first, last - first, infinity);
      const std::lock_guard lock(adding);
      std::ranges::transform(totals, part, totals.begin(), std::plus());
    });
  }
  const auto [nans, zeros, negative_zeros] = totals;
  return {nans, negative_zeros > 0 ? zeros : 0};
}

/// Sorts keys with no NaN and no negative zero. Returns where the sign changes.
template <class T>
T* sort_numbers(threads limit, bool descending, T* keys, std::size_t n) {
  quicksort(limit, rank_for<T>(descending), reinterpret_cast<std::make_unsigned_t<T>*>(keys), n);
  T* const middle =
      std::partition_point(keys, keys + n, [=](T key) { return (key < 0) != descending; });
  UPSWEEP_DISPATCH(reverse_keys<T>)(descending ? middle : keys, descending ? keys + n : middle);
  return middle;
}

}  // namespace

template <class Float>
void quicksort(threads limit, float_rank<Float> rank, typename float_rank<Float>::bits* bits,
               std::size_t n) {
  using T = detail::integer_of<sizeof(Float), true>;
  constexpr auto infinity = static_cast<T>(float_rank<Float>::infinity);
  T* const keys = reinterpret_cast<T*>(bits);
  const auto [nans, zeros] = find_ties(limit, keys, n, infinity);
  if (nans + zeros == 0) {
    sort_numbers(limit, rank.descends(), keys, n);
    return;
  }

  detail::room<T, stack_bytes> memory(nans + zeros + simd::cache_line / sizeof(T));
  T* const aside = memory.data();
  const auto keep = UPSWEEP_DISPATCH(keep_between<T>);
  std::size_t rest = n;
  if (nans > 0) rest = keep(keys, rest, 0, infinity, aside);
  if (zeros > 0) rest = keep(keys, rest, 1, infinity, aside + nans);
  T* const middle = sort_numbers(limit, rank.descends(), keys, rest);

  const std::size_t lead = rank.descends() ? nans : 0;
  if (lead + zeros > 0) std::copy_backward(middle, keys + rest, keys + rest + lead + zeros);
  if (lead > 0) std::copy_backward(keys, middle, middle + lead);
  std::copy_n(aside + nans, zeros, middle + lead);
  std::copy_n(aside, nans, rank.descends() ? keys : keys + n - nans);
}

template void quicksort(threads, float_rank<float>, std::uint32_t*, std::size_t);
template void quicksort(threads, float_rank<double>, std::uint64_t*, std::size_t);

}  // namespace upsweep::sorting
#endif
