// Scans along an axis.
#include "python/module.hpp"

namespace upsweep::python {
namespace {

void scan_along(threads limit, const kernel& how, const array& x, const array& y,
                std::size_t along) {
  // Planning would cost more than a short scan. It also refuses an output that overlaps itself.
  if (y.rank() == 1 && y.line().step != 0)
    return how.scan_line(limit, x.line(), y.line(), y.size());
  const detail::layout in = x.layout();
  const detail::slice_set slices(static_cast<int>(along), y.layout(), {&in});
  how.scan_slices(limit, x.elements(), y.elements(), slices);
}

/// The arguments are those of `cumsum`. `scratch` says that `out` is the package's own.
///
/// `first_write` is a built-in function that puts `input` in place, and is called once nothing can
/// be refused: between two statements of Python, a signal's handler could end the call with `out`
/// half written.
nb::object scan_array(argument op, argument input, argument dimension, argument dtype, argument out,
                      argument reverse, argument include_initial, argument count, bool scratch,
                      argument first_write) {
  array x(input);
  const auto limit = threads_of(count);
  const kernel* const how = find_kernel(op, x, dtype, out);
  if (!limit || how == nullptr || (!dimension && !x.flatten())) return nb::none();
  // In reverse, an index counts from the far end until the package turns it round.
  const bool backwards = is_true(reverse);
  if (backwards && how->gives_index && !scratch) return nb::none();
  const auto along = dimension ? dimension_of(dimension, x.rank()) : 0;
  if (!along) return nb::none();
  const bool starts_with_identity = is_true(include_initial);
  shape_type shape = x.shape();
  if (starts_with_identity) ++shape[*along];
  array y = array::result(out, how->writes, shape, x);
  if (!y.object()) return nb::none();
  if (!out) fault_in(y, *limit);

  const bool apart = !out || x.apart_from(y);
  if (backwards) {
    x.flip(*along);
    y.flip(*along);
  }
  const array first = starts_with_identity ? y.split_first(*along) : array();
  if (!apart && !x.same_as(y)) return nb::none();
  if (first_write) (*first_write)();
  const auto work = [&] {
    scan_along(*limit, *how, x, y, *along);
    if (first.size() > 0) first.fill(how->identity.data(), *along);
  };
  without_gil(y.size(), work, !out || scratch);
  return y.object();
}

}  // namespace

void bind_scan(nb::module_& core) { core.def("scan", scan_array); }

}  // namespace upsweep::python
