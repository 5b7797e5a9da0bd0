// Scans and reductions of a whole range. Nothing resumes from them, so a short one needs no state.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#include <upsweep/scan/scanner.hpp>

namespace upsweep::detail {

/// A kernel would have to copy these elements first, and any grouping will do. One loop that both
/// reads and combines them can then be faster.
template <class T, class Op, class It>
concept fuses = integer<T> && exact_on<Op, T> && !array_iterator<It>;

/// A kernel repays the set-up of its source and sink from about this length.
inline constexpr std::size_t short_range = 128;

/// The longest scan that is better off in slice_loops than in its back end.
template <class T, class Op, class In, class Out>
constexpr std::size_t loop_limit() {
  // Copying these does not vectorise, so costs as much as the loop.
  constexpr bool scattered = std::is_lvalue_reference_v<std::iter_reference_t<In>> && !has_runs<In>;
  if constexpr (!compiled_on<Op, T> || (fuses<T, Op, In> && scattered)) {
    return generic_backend<T, Op>::short_size;
  } else {
    return fuses<T, Op, In> || fuses<T, Op, Out> ? short_range : 0;
  }
}

/// A compiled scan of at most `short_range` elements, through arrays on the stack.
template <class T, class Op, class In, class Out>
void scan_copy(In in, Out out, std::size_t n, const T* init, bool exclusive) {
  using backend = compiled_backend<T, Op>;
  using C = typename backend::compute_type;
  [[maybe_unused]] const arithmetic_scope<C> scope;
  scratch<C, short_range> from, to;
  const C first = init != nullptr ? backend::template converted<C>(*init) : C();
  reader<T, C, In, Op>{in}(0, n, from.values);
  whole_array<canonical_t<Op, T>, C>::scan(threads(1), from.values, to.values, n,
                                           init != nullptr ? &first : nullptr, 1, exclusive);
  writer<T, C, Out, Op>{out}(0, n, to.values);
}

template <class In, class Out, class Op, class T>
void scan_range(threads limit, In& x, Out& y, Op op, const T* init, bool exclusive) {
  using backend = backend_for<T, Op>;
  const std::size_t n = checked_size(x, y);
  const auto in = detail::begin_of(x);
  const auto out = detail::begin_of(y);
  if constexpr (requires { backend::scan_array(limit, in, out, n, init, exclusive); }) {
    backend::scan_array(limit, in, out, n, init, exclusive);
  } else {
    if (n == 0) return;
    if constexpr (constexpr auto most = loop_limit<T, Op, begin_t<In>, begin_t<Out>>(); most > 0) {
      if (n <= most) {
        slice_loops<T, Op>::scan(order::choose<T>(canonical<T>(std::move(op))), in, out, n, init,
                                 exclusive ? init : nullptr);
        return;
      }
    } else if constexpr (compiled_on<Op, T> &&
                         !(array_iterator<begin_t<In>> && array_iterator<begin_t<Out>>)) {
      if (n <= short_range) return scan_copy<T, Op>(in, out, n, init, exclusive);
    }
    auto state = backend::start(std::move(op), init);
    backend::scan(limit, state, in, out, n, exclusive);
  }
}

template <class In, class Op, class T>
T reduce_range(threads limit, In& x, Op op, const T* init) {
  using generic = generic_backend<T, Op>;
  using backend = std::conditional_t<fuses<T, Op, begin_t<In>>, generic, backend_for<T, Op>>;
  const auto [in, n] = span_of(x);
  if constexpr (std::same_as<backend, generic>) {
    if constexpr (generic::short_size > 0) {
      if (n > 0 && n <= generic::short_size) {
        return slice_loops<T, Op>::fold(order::choose<T>(canonical<T>(std::move(op))), in, n, init);
      }
    }
  }
  if constexpr (requires(begin_t<In> it) { backend::reduce_array(limit, it, 1, init); }) {
    if (n > 0) return backend::reduce_array(limit, in, n, init);
  }
  auto state = backend::start(std::move(op), init);
  backend::fold(limit, state, in, n);
  return state.last ? backend::total(state) : empty_total<T, Op>();
}

}  // namespace upsweep::detail
