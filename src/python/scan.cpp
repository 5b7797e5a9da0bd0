// Scans along an axis.
#include "python/module.hpp"
#include "python/times.hpp"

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

/// The arguments are those of `cumsum`.
nb::object scan_as_given(argument op, argument input, argument dimension, argument dtype,
                         argument out, argument reverse, argument include_initial, argument count) {
  array x(input);
  const auto limit = threads_of(count);
  // The package may stage a long call for Ctrl-C, and turns round an index from the far end.
  if (!limit || (out && x.size() >= long_size)) return nb::none();
  return scan_numbers_or_times(op, x, dtype, out, *limit, [&]() -> nb::object {
    const kernel* const how = find_kernel(op, x, dtype, out);
    if (how == nullptr || (!dimension && !x.flatten())) return nb::none();
    const auto along = dimension ? dimension_of(dimension, x.rank()) : 0;
    const bool backwards = is_true(reverse);
    if (!along || (backwards && how->gives_index)) return nb::none();
    return scan_with(*how, x, *along, out, backwards, is_true(include_initial), *limit, !out, {});
  });
}

/// For what the package has checked. `first_write` is a built-in function that puts `input` in
/// place, and is called once nothing can be refused: between two statements of Python, a signal's
/// handler could end the call with `y` half written.
nb::object scan_into(nb::handle op, nb::handle input, nb::handle dimension, nb::handle y,
                     bool reverse, bool include_initial, std::optional<int> count, bool scratch,
                     argument first_write) {
  array x(input);
  const threads limit = limit_of(count);
  return scan_numbers_or_times(op, x, {}, y, limit, [&]() -> nb::object {
    const kernel* const how = find_kernel(op, x, {}, y);
    const auto along = dimension_of(dimension, x.rank());
    if (how == nullptr || !along) return nb::none();
    return scan_with(*how, x, *along, y, reverse, include_initial, limit, scratch, first_write);
  });
}

}  // namespace

void bind_scan(nb::module_& core) {
  core.attr("long_size") = long_size;
  core.def("scan", scan_as_given);
  core.def("scan_into", scan_into);
}

}  // namespace upsweep::python
