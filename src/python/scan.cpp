// Scans along an axis.
#include <atomic>
#include <cstdint>
#include <iterator>

#include <upsweep/detail/parallel/team.hpp>

#include "python/module.hpp"

namespace upsweep::python {
namespace {

// Elements: up to half a second for the slowest arithmetic.
constexpr std::size_t long_size = std::size_t{1} << 23;

void scan_along(threads limit, const kernel& how, const array& x, const array& y,
                std::size_t along) {
  // Planning would cost more than a short scan. It also refuses an output that overlaps itself.
  if (y.rank() == 1 && y.line().step != 0) {
    return how.scan_line(limit, x.line(), y.line(), y.size());
  }
  const detail::layout in = x.layout();
  const detail::slice_set slices(static_cast<int>(along), y.layout(), {&in});
  how.scan_slices(limit, x.elements(), y.elements(), slices);
}

/// Returns None, with nothing written, if `out` does not take the result as it is.
nb::object scan_with(const kernel& how, array& x, std::size_t along, argument out, bool reverse,
                     bool include_initial, threads limit, bool stoppable, argument first_write) {
  shape_type shape = x.shape();
  if (include_initial) ++shape[along];
  array y = array::result(out, how.writes, shape, x);
  if (!y.object()) return nb::none();
  if (!out) fault_in(y, limit);

  const bool apart = !out || x.apart_from(y);
  if (reverse) {
    x.flip(along);
    y.flip(along);
  }
  const array first = include_initial ? y.split_first(along) : array();
  if (!apart && !x.same_as(y)) return nb::none();
  if (first_write) (*first_write)();
  const auto work = [&] {
    scan_along(limit, how, x, y, along);
    if (first.size() > 0) first.fill(how.identity.data(), along);
  };
  without_gil(y.size(), work, stoppable);
  return y.object();
}

/// Whether an array of counts has no gaps, and each is within 2^62 of zero. None is then NaT, and
/// nor is the difference of two.
bool far_from_nat(const array& times, threads limit) {
  constexpr std::size_t share = std::size_t{1} << 20, strip = 32;  // which the compiler vectorises
  const std::span<char> bytes = times.bytes();
  const auto* const counts = reinterpret_cast<const std::uint64_t*>(bytes.data());
  const std::size_t n = times.size();
  if (bytes.size() != n * sizeof *counts) return false;
  std::atomic<bool> far = true;
  const auto check = [&](std::size_t i, std::size_t end) {
    constexpr std::uint64_t reach = std::uint64_t{1} << 62;
    std::uint64_t any[strip / 4] = {};
    for (; i + strip <= end; i += strip) {
#pragma GCC unroll 32
      for (std::size_t k = 0; k < strip; ++k) any[k % std::size(any)] |= counts[i + k] + reach;
    }
    std::uint64_t all = 0;
    for (; i < end; ++i) all |= counts[i] + reach;
    for (const std::uint64_t each : any) all |= each;
    if (all >= 2 * reach) far = false;
  };
  without_gil(n, [&] { parallel::for_ranges(limit, n, share, check); });
  return far;
}

/// The arguments are those of `cumsum`.
nb::object scan_as_given(argument op, argument input, argument dimension, argument dtype,
                         argument out, argument reverse, argument include_initial, argument count) {
  array x(input);
  const auto limit = threads_of(count);
  // Times are integers, unless NaT must spread. It does so in a minimum by itself.
  const char times = dtype || out || !op ? '\0' : x.count_times();
  const auto is = [&](const char* name) {
    return times != 0 && PyUnicode_CompareWithASCIIString(op->ptr(), name) == 0;
  };
  const bool sums_times = times == 'm' && is("sum");
  const kernel* const how = find_kernel(op, x, dtype, out);
  if (!limit || how == nullptr || (!dimension && !x.flatten())) return nb::none();
  const auto along = dimension ? dimension_of(dimension, x.rank()) : 0;
  const bool backwards = is_true(reverse);
  // The package may stage a long call for Ctrl-C, and turns round an index from the far end.
  if (!along || (out && x.size() >= long_size) || (backwards && how->gives_index)) {
    return nb::none();
  }
  if (times != 0 && !sums_times && !is("min") && !(is("max") && far_from_nat(x, *limit)))
    return nb::none();
  const nb::object y =
      scan_with(*how, x, *along, out, backwards, is_true(include_initial), *limit, !out, {});
  return sums_times && !far_from_nat(array(y), *limit) ? nb::none() : y;
}

/// For what the package has checked. `first_write` is a built-in function that puts `input` in
/// place, and is called once nothing can be refused: between two statements of Python, a signal's
/// handler could end the call with `y` half written.
nb::object scan_into(nb::handle op, nb::handle input, nb::handle dimension, nb::handle y,
                     bool reverse, bool include_initial, std::optional<int> count, bool scratch,
                     argument first_write) {
  array x(input);
  const kernel* const how = find_kernel(op, x, {}, y);
  const auto along = dimension_of(dimension, x.rank());
  if (how == nullptr || !along) return nb::none();
  return scan_with(*how, x, *along, y, reverse, include_initial, limit_of(count), scratch,
                   first_write);
}

}  // namespace

void bind_scan(nb::module_& core) {
  core.attr("long_size") = long_size;
  core.def("scan", scan_as_given);
  core.def("scan_into", scan_into);
}

}  // namespace upsweep::python
