// An adaptor that leaves out missing values.
#ifndef UPSWEEP_OPERATORS_SKIP_NAN_HPP
#define UPSWEEP_OPERATORS_SKIP_NAN_HPP

#include <cstdint>
#include <utility>

#include <upsweep/detail/operators/lift.hpp>

namespace upsweep {

/// Op, with each NaN input lifted to its identity. Made by skip_nan().
template <class Op>
struct skip_nan_operator {
  using combines_as = Op;
  Op op;

  /// A type with no NaN needs no lift, unless Op has one.
  template <class E>
  requires(!detail::lifts_by_index<Op, E> &&
           (std::floating_point<detail::part_t<E>> || detail::lifts<Op, E>)) UPSWEEP_HOST_DEVICE
      static auto lift(const E& x) {
    return unless_nan(x, 0);
  }

  template <class E>
  requires detail::lifts_by_index<Op, E> UPSWEEP_HOST_DEVICE static auto lift(const E& x,
                                                                              std::uint64_t index) {
    return unless_nan(x, index);
  }

  template <class Partial>
  requires detail::lowers<Op, Partial> UPSWEEP_HOST_DEVICE static auto lower(
      const Partial& partial) {
    return detail::bare_t<Op>::lower(partial);
  }

 private:
  UPSWEEP_ANY_CALLEE
  template <class E, class Partial = detail::partial_t<Op, E>>
  UPSWEEP_HOST_DEVICE static Partial unless_nan(const E& x, std::uint64_t index) {
    static_assert(has_identity<Op, Partial>,
                  "upsweep: skip_nan needs an operator with an identity");
    return detail::is_nan(x) ? traits_of<Op, Partial>::identity() : detail::lifted<Op>(x, index);
  }
};

/// `op`, to which a NaN input adds nothing: it counts as the identity, as in NumPy's nancumsum. A
/// NaN that `op` itself makes, such as inf - inf, stays.
template <class Op>
UPSWEEP_HOST_DEVICE constexpr skip_nan_operator<Op> skip_nan(Op op) {
  return {static_cast<Op&&>(op)};
}

}  // namespace upsweep

#endif

#ifdef UPSWEEP_VECTOR_FORMS
template <class Op, std::floating_point T>
requires(!detail::lifts<Op, T>) struct vector_form<skip_nan_operator<Op>, T> {
  template <class V>
  static HWY_INLINE V lift(V v) {
    return hn::IfThenElse(hn::IsNaN(v), hn::Set(hn::DFromV<V>(), traits_of<Op, T>::identity()), v);
  }
};
#endif
