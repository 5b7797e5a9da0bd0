// Recurrences, polynomials and sparse products. All the arrays of one call have one type.
#include <algorithm>
#include <concepts>
#include <limits>
#include <optional>

#include <upsweep/algorithms/polynomial.hpp>
#include <upsweep/algorithms/recurrence_axis.hpp>
#include <upsweep/algorithms/spmv.hpp>

#include "python/module.hpp"

namespace upsweep::python {
namespace {

using detail::recurrence::slice_element;

/// A Python number that neither changes the type of arrays of T nor is rounded among them.
template <class T, class Number = detail::recurrence::precise_t<signless_t<T>>>
std::optional<Number> number_of(argument value) {
  if (!value) return std::nullopt;
  PyObject* const object = value->ptr();
  if constexpr (detail::complex_number<T>) {
    if (PyComplex_CheckExact(object)) {
      return Number(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
    }
  }
  if constexpr (detail::integer<T>) {
    constexpr long long most = std::numeric_limits<long long>::max();
    return integer_of(value, std::is_signed_v<T> ? -most - 1 : 0, most);
  } else {
    if (PyFloat_CheckExact(object)) return PyFloat_AS_DOUBLE(object);
    constexpr long long most = 1LL << std::numeric_limits<double>::digits;
    const auto whole = integer_of(value, -most, most);
    if (!whole) return std::nullopt;
    return static_cast<double>(*whole);
  }
}

/// One of a recurrence's `a`, `b` and `initial`, which has no `along`. It has no value if the
/// library cannot take it as it is.
template <class T>
struct recurrence_input {
  using C = signless_t<T>;

  recurrence_input(argument given, const array& y, std::size_t along, bool initial, bool reverse) {
    array x(given);
    if (!x.object()) {
      if (const auto number = number_of<T>(given)) value.emplace(*number);
      return;
    }
    if (!x.holds(element_of<T>)) return;
    const C* const only = x.size() == 1 ? x.span<const C>().data() : nullptr;
    if (!x.broadcast(y.shape(), initial ? std::optional(along) : std::nullopt)) return;
    if (only != nullptr) {
      value.emplace(*only);
    } else if (x.apart_from(y) || (!initial && x.same_as(y))) {
      if (reverse) x.flip(along);
      value.emplace(view.emplace(x.view<const C>()));
    }
  }

  std::optional<strided<const C>> view;
  std::optional<detail::recurrence::operand<C>> value;
};

/// The arguments are those of `linear_recurrence`, but they are broadcast to `out`, or else to the
/// last of `a` and `b` that is an array. `scratch` says that `out` is the package's own.
nb::object solve_recurrence(argument a, argument b, argument initial, argument dimension,
                            argument reverse, argument out, argument count, bool scratch) {
  const array model(out ? out : b && array::type_of(*b) ? b : a);
  const auto limit = threads_of(count);
  const auto along = dimension_of(dimension, model.rank());
  if (!limit || !along) return nb::none();
  const bool backwards = is_true(reverse);
  return with_type_of(model, [&]<slice_element T>(T) -> nb::object {
    array y = array::result(out, element_of<T>, model.shape(), model);
    if (!y.object()) return nb::none();
    const recurrence_input<T> factors(a, y, *along, false, backwards);
    const recurrence_input<T> terms(b, y, *along, false, backwards);
    const recurrence_input<T> starts(initial, y, *along, true, false);
    if (!factors.value || !terms.value || !starts.value) return nb::none();
    if (!out) fault_in(y, *limit);
    if (backwards) y.flip(*along);
    const auto work = [&] {
      linear_recurrence(*limit, *factors.value, *terms.value, y.view<signless_t<T>>(),
                        axis(static_cast<int>(*along)), *starts.value);
    };
    if (y.size() > 0) without_gil(y.size(), work, !out || scratch);
    return y.object();
  });
}

nb::object evaluate_polynomial(argument coefficients, argument x, argument count) {
  const array terms(coefficients);
  const array points(x);
  const auto limit = threads_of(count);
  if (!limit || !terms.packed() || !points.contiguous()) return nb::none();
  return with_type_of(terms, [&]<slice_element T>(T) -> nb::object {
    using C = signless_t<T>;
    if (!points.holds(element_of<T>)) return nb::none();
    const array y = array::fresh(element_of<T>, points.shape(), points);
    without_gil(terms.size() * points.size() + points.size(), [&] {
      polyval(*limit, terms.span<const C>(), points.span<const C>(), y.span<C>());
    });
    return y.object();
  });
}

/// A matrix of `rows` rows. As in SciPy, entries past the end of its last row do not count.
/// `scratch` says that `out` is the package's own.
nb::object multiply_csr(argument indptr, argument indices, argument data, std::size_t rows,
                        argument vector, argument out, argument count, bool scratch) {
  const array starts(indptr), columns(indices), values(data), x(vector);
  const auto limit = threads_of(count);
  const bool narrow = starts.holds(element_of<std::int32_t>);
  const element_type index = narrow ? element_of<std::int32_t> : element_of<std::int64_t>;
  if (!limit || !starts.holds(index) || !columns.holds(index)) return nb::none();
  return with_type_of(x, [&]<detail::sparse_scalar T>(T) -> nb::object {
    using C = signless_t<T>;
    shape_type shape(1);
    shape[0] = rows;
    if (!values.holds(element_of<T>) || !x.packed()) return nb::none();
    const array y = array::result(out, element_of<T>, shape, x);
    for (const array* input : {&starts, &columns, &values, &x}) {
      if (!input->packed() || !y.packed() || !y.apart_from(*input)) return nb::none();
    }
    const auto multiply = [&]<class Index>(Index) {
      const auto offsets = starts.span<const Index>();
      const auto used = [&](auto all) {
        return all.first(std::min<std::size_t>(all.size(), offsets.empty() ? 0 : offsets.back()));
      };
      const auto where = used(columns.span<const Index>());
      const auto entries = used(values.span<const C>());
      detail::multiply_sparse(*limit, offsets, nullptr, where, entries, x.span<const C>(),
                              y.span<C>(), C(1), C(0), !out || scratch);
    };
    const auto work = [&] { narrow ? multiply(std::int32_t{}) : multiply(std::int64_t{}); };
    without_gil(values.size() + rows, work, !out || scratch);
    return y.object();
  });
}

}  // namespace

void bind_algorithms(nb::module_& core) {
  core.def("linear_recurrence", solve_recurrence);
  core.def("polyval", evaluate_polynomial);
  core.def("spmv", multiply_csr);
}

}  // namespace upsweep::python
