// Recursive filters. The package has checked the arguments, and given them one type.
#include <algorithm>
#include <vector>

#include <upsweep/algorithms/filter.hpp>
#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/parallel/interrupt.hpp>

#include "python/fresh_pages.hpp"
#include "python/module.hpp"

namespace upsweep::python {
namespace {

using detail::filters::cascade;
using detail::filters::sample;

/// `x` has the type of the filter, or is of floats for one of doubles. `out` and `state` are the
/// package's own, and `state` is replaced.
template <class T>
nb::object run_filter(const cascade<T>& filter, const array& x, std::size_t along, argument state,
                      argument out, std::optional<int> count) {
  const bool narrower = sizeof(detail::part_t<T>) == sizeof(double) &&
                        x.holds(element_of<detail::number_of<detail::complex_number<T>, float>>);
  require_kernel(x.holds(element_of<T>) || narrower);
  const array y = array::result(out, element_of<T>, x.shape(), x);
  require_kernel(y.object().is_valid());
  const threads limit = limit_of(count);
  // Clearing pages takes a fifth as long as filtering them, so one thread keeps ahead of a few.
  const bool overlaps = !out && y.bytes().size() >= least_fresh_bytes && limit.count() < 4;
  if (!out && !overlaps) fault_in(y, limit);
  fresh_pages pages(std::as_writable_bytes(y.bytes()), false);
  const auto get_pages = [&] {
    while (overlaps && limit.count() > 1 && pages.get_next(y.bytes().size(), 1)) {
      parallel::interruption_point();
    }
  };
  const std::span<T> states = state ? array(state).span<T>() : std::span<T>();
  const detail::layout form = x.layout();
  const detail::any_array samples = x.elements();
  const strided<T> results = y.view<T>();
  without_gil(y.size(), [&] {
    detail::filters::filter_slices(limit, filter, {form, samples.data, samples.type.size},
                                   samples.type, results, axis(static_cast<int>(along)), states,
                                   get_pages);
  });
  return y.object();
}

nb::object filter_sections(const array& sos, const array& x, std::size_t along, argument state,
                           argument out, std::optional<int> count) {
  return with_type_of(sos, [&]<sample T>(T) {
    return run_filter<T>({sos.span<const T>().data(), sos.size() / 6, 2, false}, x, along, state,
                         out, count);
  });
}

/// `a` has two numbers or more, and the first is not zero.
nb::object filter_directly(const array& b, const array& a, const array& x, std::size_t along,
                           argument state, argument out, std::optional<int> count) {
  return with_type_of(b, [&]<sample T>(T) {
    const std::size_t size = std::max(a.size(), b.size());
    std::vector<T> stage(2 * size);
    std::ranges::copy(b.span<const T>(), stage.data());
    std::ranges::copy(a.span<const T>(), stage.data() + size);
    if (const T first = std::exchange(stage[size], T(1)); first != T(1)) {
      [[maybe_unused]] const detail::arithmetic_scope<T> scope;
      for (T& coefficient : stage) coefficient /= first;
      stage[size] = 1;
    }
    return run_filter<T>({stage.data(), 1, size - 1, true}, x, along, state, out, count);
  });
}

}  // namespace

void bind_filters(nb::module_& core) {
  core.def("sosfilt", filter_sections);
  core.def("lfilter", filter_directly);
}

}  // namespace upsweep::python
