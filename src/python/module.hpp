// The parts of the module `upsweep._core`, and what they share.
//
// A call takes a user's arguments as they are, since on short arrays each line of Python costs as
// much as the work. If any needs a check or a conversion, it writes nothing and returns None. The
// package then refuses or converts that, and calls again.
#pragma once

#include <nanobind/nanobind.h>

#include <concepts>
#include <cstddef>
#include <limits>
#include <optional>
#include <string_view>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/parallel/threads.hpp>

#include "python/array.hpp"
#include "python/kernels.hpp"

namespace upsweep::python {

void bind_operators(nb::module_& core);
void bind_scan(nb::module_& core);
void bind_segments(nb::module_& core);
void bind_algorithms(nb::module_& core);
void bind_filters(nb::module_& core);
void bind_fenwick(nb::module_& core);
void bind_tables(nb::module_& core);
void bind_tensors(nb::module_& core);

/// The kernel of the operator named `op` between these types, or null. It writes by default the
/// type of a total.
const kernel* find_kernel(std::string_view op, element_type reads,
                          std::optional<element_type> writes);

/// The kernel of the operator named `op` that reads `x` as it is, or null. It writes `dtype`, or
/// else the type of `out`, or else that of a total.
const kernel* find_kernel(argument op, const array& x, argument dtype, argument out);

/// `f(T{})` with the type of `x`, or None if `f` does not take that.
template <class F>
nb::object with_type_of(const array& x, const F& f) {
  nb::object result = nb::none();
  detail::for_each_element([&]<class T>(T value) {
    if constexpr (std::invocable<F, T>) {
      if (x.holds(element_of<T>)) result = f(value);
    }
  });
  return result;
}

/// Nothing unless it is a plain int, from `least` to `most`.
inline std::optional<long long> integer_of(argument value, long long least, long long most) {
  if (!value || !PyLong_CheckExact(value->ptr())) return std::nullopt;
  int overflow = 0;
  const long long number = PyLong_AsLongLongAndOverflow(value->ptr(), &overflow);
  if (overflow != 0 || number < least || number > most) return std::nullopt;
  return number;
}

/// The same for whatever has `__index__`, as NumPy's integers do, but a bool.
inline std::optional<long long> index_of(argument value, long long least, long long most) {
  if (!value || PyBool_Check(value->ptr())) return std::nullopt;
  const nb::object index = nb::steal(PyNumber_Index(value->ptr()));
  if (index) return integer_of(index, least, most);
  PyErr_Clear();
  return std::nullopt;
}

/// Nothing unless it names one of `rank` dimensions.
inline std::optional<std::size_t> dimension_of(argument axis, std::size_t rank) {
  const auto count = static_cast<long long>(rank);
  const auto number = index_of(axis, -count, count - 1);
  if (!number) return std::nullopt;
  return *number < 0 ? *number + count : *number;
}

/// Nothing unless it is None or a valid count.
inline std::optional<threads> threads_of(argument count) {
  if (!count) return threads();
  const auto number = integer_of(count, 1, std::numeric_limits<int>::max());
  if (!number) return std::nullopt;
  return threads(static_cast<int>(*number));
}

/// For a count that the package has checked.
inline threads limit_of(std::optional<int> count) { return count ? threads(*count) : threads(); }

inline bool is_true(argument value) {
  if (!value || value->ptr() == Py_False) return false;
  const int truth = PyObject_IsTrue(value->ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

/// Runs `work`, which must touch no Python object, without the GIL unless `elements` is small.
/// If it is `stoppable`, Python's signal handlers run at its interruption points, where it must
/// hold no lock, and their exception ends it. Work that writes the user's `out` is not: half of
/// that would be neither its old contents nor the result.
void without_gil(std::size_t elements, detail::function_ref<void()> work, bool stoppable = true);

// Below this, glibc mostly reuses pages.
inline constexpr std::size_t least_fresh_bytes = std::size_t{32} << 20;

/// Has the system provide the pages of a large new array beforehand. A scan's threads work
/// side by side, so they would otherwise both wait for each huge page to be cleared.
void fault_in(const array& fresh, threads limit);

}  // namespace upsweep::python
