#include "python/times.hpp"

#include <nanobind/stl/string_view.h>

#include <atomic>
#include <bit>
#include <cstdint>
#include <iterator>

#include <upsweep/detail/parallel/team.hpp>

namespace upsweep::python {
namespace {

// No count within this of zero is NaT, and nor is the difference of two.
constexpr std::uint64_t far_from_nat = std::uint64_t{1} << 62;

/// Whether an array of counts has no gaps, and each is within `reach`, a power of two, of zero.
bool all_within(const array& times, std::uint64_t reach, threads limit) {
  constexpr std::size_t share = std::size_t{1} << 20, strip = 32;  // which the compiler vectorises
  const std::span<char> bytes = times.bytes();
  const auto* const counts = reinterpret_cast<const std::uint64_t*>(bytes.data());
  const std::size_t n = times.size();
  if (bytes.size() != n * sizeof *counts) return false;
  std::atomic<bool> within = true;
  const auto check = [&within, counts, reach](std::size_t i, std::size_t end) {
    std::uint64_t any[strip / 4] = {};
    for (; i + strip <= end; i += strip) {
#pragma GCC unroll 32
      for (std::size_t k = 0; k < strip; ++k) any[k % std::size(any)] |= counts[i + k] + reach;
    }
    std::uint64_t all = 0;
    for (; i < end; ++i) all |= counts[i] + reach;
    for (const std::uint64_t each : any) all |= each;
    if (all >= 2 * reach) within = false;
  };
  without_gil(n, [&] { parallel::for_ranges(limit, n, share, check); });
  return within;
}

}  // namespace

nb::object scan_counts(argument op, const array& times, argument out, threads limit,
                       detail::function_ref<nb::object()> scan) {
  std::string_view name;
  if (!times.usable() || !op || !nb::try_cast(*op, name)) return nb::none();
  if (name == "min") return scan();  // in which NaT, the least count, spreads by itself
  if (name == "max") return all_within(times, far_from_nat, limit) ? scan() : nb::none();
  if (name != "sum" || times.time_kind() != 'm') return nb::none();
  if (out) {  // which is written only if no sum can come near NaT
    const std::uint64_t reach = far_from_nat >> std::bit_width(times.size());
    return all_within(times, reach, limit) ? scan() : nb::none();
  }
  const nb::object sums = scan();
  return all_within(array(sums), far_from_nat, limit) ? sums : nb::none();
}

}  // namespace upsweep::python
