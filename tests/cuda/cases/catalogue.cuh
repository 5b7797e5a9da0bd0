// Every operator and element type of the catalogues, and a lift and lower of a user's.
#pragma once

#include <support/catalogue.hpp>

#include "scan.cuh"
#include "segmented.cuh"

namespace upsweep::test {

/// Only these are read or written by more than a cast, so only these try every kernel.
template <class Op, class E>
concept converts = !detail::number<E> || !detail::combines_as_stored<Op, E>;

/// Short segments, and long ones that start inside a window.
inline const std::vector<int> mixed_starts = starts_of({5, 40, 0, 700, 2 * tile + 3, 17, tile});

template <class Op, class E, class Reference>
void check_lifted_calls(const std::vector<E>& x, Reference scan_of) {
  using Out = detail::output_t<Op, E>;
  const device_array<E> in(x);
  const device_array<Out> total(1);
  cuda::reduce(in.data(), total.data(), x.size(), nullptr, Op{});
  require_same(total.read(), {scan_of(x).back()}, "reduce");

  std::vector<Out> expected;
  for (std::size_t s = 0; s + 1 < mixed_starts.size(); ++s) {
    const std::vector<E> part(x.begin() + mixed_starts[s], x.begin() + mixed_starts[s + 1]);
    for (const Out& y : scan_of(part)) expected.push_back(y);
  }
  const device_array<int> starts(mixed_starts);
  const device_array<Out> out(x.size());
  cuda::segmented_inclusive_scan(in.data(), cuda::offsets(starts.data(), mixed_starts.size() - 1),
                                 out.data(), x.size(), nullptr, Op{});
  require_same(out.read(), expected, "segments");
}

CUDA_CASE(Scan, EveryEntryOfTheCataloguesFollowsItsDefinition) {
  for_each_entry([]<class Op, class E>(Op op, E) {
    const std::vector<E> x = sample_values<E>(mixed_starts.back(), 1);
    require_same(scanned<detail::output_t<Op, E>>(x, op), by_definition<Op>(x), "inclusive");
    if constexpr (converts<Op, E>) check_lifted_calls<Op>(x, by_definition<Op, E>);
  });
}

/// The last index at which the value was a multiple of 1000, as a count from 1.
struct last_round_number {
  struct place {
    std::int64_t index;
  };

  __host__ __device__ static place lift(int x, std::uint64_t index) {
    return {x % 1000 == 0 ? static_cast<std::int64_t>(index) : -1};
  }
  __host__ __device__ place operator()(place a, place b) const { return b.index < 0 ? a : b; }
  __host__ __device__ static std::int64_t lower(place partial) { return partial.index + 1; }
};

CUDA_CASE(Scan, UsersLiftSeesTheIndexInItsSegment) {
  const auto loop = [](const std::vector<int>& x) {
    std::vector<std::int64_t> y;
    y.reserve(x.size());
    for (const int value : x) {
      y.push_back(value % 1000 == 0 ? std::ssize(y) + 1 : y.empty() ? 0 : y.back());
    }
    return y;
  };
  std::vector<int> x = noise<int>(mixed_starts.back());
  x[7] = x[30] = x[100] = 0;
  check_lifted_calls<last_round_number>(x, loop);

  const device_array<int> in(x);
  const device_array<std::int64_t> out(x.size());
  const last_round_number::place init{-1};
  cuda::exclusive_scan(in.data(), out.data(), x.size(), nullptr, init, last_round_number{});
  require_same(out.read(), shifted<std::int64_t>(loop(x), 0), "exclusive");
  cuda::reduce(in.data(), out.data(), 0, nullptr, last_round_number{}, last_round_number::place{4});
  require(out.read()[0] == 5, "an empty reduction lowers its init");
}

}  // namespace upsweep::test
