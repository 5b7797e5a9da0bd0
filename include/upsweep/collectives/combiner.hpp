// An operator applied to two arrays element by element, with its types erased.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>

#include <upsweep/collectives/selection.hpp>
#include <upsweep/detail/operators/scope.hpp>

namespace upsweep::collectives {

struct combiner {
  /// to[i] = op(left[i], right[i]) for i < count. `to` may be `left` or `right`.
  using function = void (*)(const void* context, void* to, const void* left, const void* right,
                            std::size_t count);

  function apply = nullptr;
  const void* context = nullptr;
  std::size_t element_bytes = 1;
  operator_class kind{};
};

}  // namespace upsweep::collectives

namespace upsweep::detail {

/// Op and T are in the catalogues, and Op combines T as it is.
template <class Op, class T>
concept has_combine_kernel = builtin_operator<Op> && !adaptor<Op> && catalogued<T> &&
                             defined_on<Op, T> && std::same_as<partial_t<Op, T>, T>;

/// Neither the caller's floating-point mode nor its compiler flags reach these kernels.
template <class Op>
collectives::combiner::function combine_kernel(element_type type);

template <class T, class Op>
void combine_loop(const void* context, void* to, const void* left, const void* right,
                  std::size_t count) {
  [[maybe_unused]] const scope_for<Op, T> mode;
  const Op& op = *static_cast<const Op*>(context);
  const auto* a = static_cast<const T*>(left);
  const auto* b = static_cast<const T*>(right);
  for (std::size_t i = 0; i < count; ++i) {
    // Constructed, since a trivially copyable type may have no assignment.
    const T result = static_cast<T>(op(a[i], b[i]));
    std::construct_at(static_cast<T*>(to) + i, result);
  }
}

}  // namespace upsweep::detail

namespace upsweep::collectives {

/// `op` on arrays of T: a compiled kernel where there is one. The result borrows `op`, unless that
/// is a built-in operator.
template <class T, operator_on<T> Op>
combiner make_combiner(const Op& op) {
  using Canonical = canonical_t<Op, T>;
  constexpr bool builtin = detail::builtin_operator<Canonical> && has_identity<Op, T>;
  constexpr operator_class kind{exact_on<Op, T>, commutative_on<Op, T>, builtin};
  if constexpr (detail::has_combine_kernel<Canonical, T>) {
    return {detail::combine_kernel<Canonical>(detail::element_of<T>), nullptr, sizeof(T), kind};
  } else if constexpr (builtin) {
    static constexpr Canonical own{};
    return {detail::combine_loop<T, Canonical>, &own, sizeof(T), kind};
  } else {
    return {detail::combine_loop<T, Op>, std::addressof(op), sizeof(T), kind};
  }
}

}  // namespace upsweep::collectives
