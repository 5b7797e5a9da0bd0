// Takes a call of upsweep::numeric to the range calls' code, or else to a loop. T is the type that
// the standard accumulates in, whatever upsweep's own rule would give.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include <upsweep/detail/mistakes/explain.hpp>
#include <upsweep/detail/numeric/append.hpp>
#include <upsweep/detail/numeric/inputs.hpp>
#include <upsweep/detail/numeric/loops.hpp>
#include <upsweep/detail/numeric/policy.hpp>
#include <upsweep/detail/scan/whole_range.hpp>

namespace upsweep::detail::numeric {

/// Making a T of an E first changes nothing that Op makes of a T and an E. That leaves out a sum of
/// doubles from an int, say, where each step truncates.
template <class E, class T, class Op>
concept enters_as = std::same_as<E, T> ||
    (scalar<E>&& scalar<T>&& complex_number<E> == complex_number<T> &&
     (holds<T, E> || (wraps<Op, T> && any_integer<E>) ||
      (builtin_on<Op, T> && std::same_as<common_t<T, E>, T>)));

/// Op's second parameter holds an element but not a total, as in `(double total, int x)`, so it
/// cannot join two totals. Braces refuse a conversion that narrows.
template <class Op, class T, class E>
concept narrows_totals =
    scalar<T> && !std::same_as<E, T> && requires(const Op& op, const T& total, const E& element) {
  op(total, {element});
}
&&!requires(const Op& op, const T& total) { op(total, {total}); };

/// The range calls can combine this input as the standard would.
template <class Input, class T, class Op, class E = typename Input::value_type>
concept regroups = Input::indexable && enters_as<E, T, Op> && std::copyable<T> && !lifts<Op, E> &&
                   !lowers<Op, T> && !narrows_totals<Op, T, E> && operator_on<Op, T>;

/// They can write each T from `Out` on.
template <class Out, class T>
concept receives = any_order<Out> && output_array<iterator_span<Out>> &&
    (std::same_as<std::iter_value_t<Out>, T> || (scalar<std::iter_value_t<Out>> && scalar<T>));

template <class Input, class T, class Op>
concept float_sum = one_of < part_t<T>,
float, double > &&acts_as<Op, T, plus>&& enters_as<typename Input::value_type, T, Op>;

template <class Op, class Total, class Value>
concept makes_total = requires(Op& op) {
  static_cast<std::remove_cvref_t<Total>>(op(std::declval<Total>(), std::declval<Value>()));
};

/// One of the calls in combined() compiles.
template <class Op, class T, class Value>
concept accumulates = makes_total<Op, T, Value> || makes_total<Op, T&, Value> ||
    (!std::invocable<Op&, T, Value> && takes_common<Op, T, std::remove_cvref_t<Value>>);

template <class T, class Op, class Input>
constexpr bool check_operator() {
  using value = typename Input::reference;
  constexpr bool swapped = scalar<Op> || (!accumulates<Op, T, value> && std::is_empty_v<T>);
  static_assert(
      !swapped,
      "upsweep: the operator and the initial value are out of place: inclusive scans take "
      "the initial value last, and the other calls take it before the operator");
  static_assert(swapped || accumulates<Op, T, value>,
                "upsweep: the operator must take the total so far and an element, and return their "
                "total, in the type of the initial value. To change each element first, use the "
                "transform_ form of the call");
  return true;
}

/// Scans by the range calls' code. Returns false, having done nothing, if the output overlaps the
/// input in part, which they would refuse.
template <class T, class Input, class Out, class Op>
bool scan_at_once(threads limit, const Input& in, Out& out, const Op& op, const T* init,
                  bool exclusive) {
  const auto elements = in.elements();
  const iterator_span<Out> y{out, elements.size()};
  if (detail::overlap_of(elements, y) == overlap::partial) return false;
  const auto x = in.all();
  detail::scan_range(limit, x, y, op, init, exclusive);
  out = y.end();
  return true;
}

/// Takes an `init` of T, or none for an inclusive scan.
template <outputs Kind, class T, class Policy, class Input, class Out, class Op, class... Init>
constexpr Out scan(const Policy& policy, Input in, Out out, Op& op, Init&... init) {
  static_assert(iterator<Out>,
                "upsweep: the output must be an iterator, and comes after both ends of the input: "
                "pass y.begin(), or std::back_inserter(y)");
  static_assert(check_operator<T, Op, Input>());
  static_assert(!accumulates<Op, T, typename Input::reference> ||
                    std::is_assignable_v<read_t<Out>, T> || std::is_assignable_v<read_t<Out>, T&>,
                "upsweep: the output is const, or cannot hold the type that is accumulated. It "
                "comes after both ends of the input");
  if (!std::is_constant_evaluated()) {
    if constexpr (regroups<Input, T, Op>) {
      constexpr bool unseen = Input::unseen && builtin_on<Op, T> && scalar<T>;
      const T* start = nullptr;
      ((start = std::addressof(init)), ...);
      if constexpr (receives<Out, T>) {
        const threads limit = numeric::team_of(policy, unseen && library_iterator<Out>);
        if (numeric::scan_at_once(limit, in, out, op, start, Kind == outputs::exclusive))
          return out;
      } else if constexpr (appends<Out> &&
                           (float_sum<Input, T, Op> || (unseen && exact_on<Op, T>))) {
        if (in.elements().size() >= least_appended &&
            numeric::append(in.all(), out, op, start, Kind == outputs::exclusive)) {
          return out;
        }
      }
    }
    if constexpr (float_sum<Input, T, Op>) {
      sum_loop<T>::template run<Kind>(in, out, init...);
      return out;
    }
  }
  if constexpr (sizeof...(Init) > 0) {
    numeric::plain_loop<Kind, T>(in, out, op, std::move(init)...);
  } else if (!in.empty()) {
    T first = in.take([]<class V>(V&& value) -> T { return std::forward<V>(value); });
    *out = first;
    ++out;
    in.pop();
    numeric::plain_loop<Kind, T>(in, out, op, std::move(first));
  }
  return out;
}

template <class Policy, class Input, class Out, class Op>
constexpr Out inclusive(const Policy& policy, Input in, Out out, Op& op) {
  return numeric::scan<outputs::inclusive, typename Input::value_type>(policy, std::move(in),
                                                                       std::move(out), op);
}

template <class Policy, class Input, class Out, class Op, class T>
constexpr Out inclusive(const Policy& policy, Input in, Out out, Op& op, T& init) {
  return numeric::scan<outputs::inclusive, T>(policy, std::move(in), std::move(out), op, init);
}

template <class Policy, class Input, class Out, class Op, class T>
constexpr Out exclusive(const Policy& policy, Input in, Out out, Op& op, T& init) {
  return numeric::scan<outputs::exclusive, T>(policy, std::move(in), std::move(out), op, init);
}

/// A short view is quicker to copy than to give to a kernel as a source.
template <class View, class Op, class T>
T fold_copy(const View& x, const Op& op, const T& init) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  scratch<T, short_range> copy;
  reader<T, T, begin_t<const View>, Op>{x.begin()}(0, x.size(), copy.values);
  const iterator_span<const T*> values{copy.values, x.size()};
  return detail::reduce_range(threads(1), values, op, std::addressof(init));
}

template <class Policy, class Input, class Op, class T>
constexpr T fold(const Policy& policy, Input in, Op& op, T& init) {
  static_assert(check_operator<T, Op, Input>());
  std::nullptr_t nowhere = nullptr;
  if (!std::is_constant_evaluated()) {
    if constexpr (regroups<Input, T, Op>) {
      const auto x = in.all();
      if constexpr (compiled_on<Op, T> && !exact_on<Op, T> &&
                    !array_iterator<begin_t<decltype(x)>>) {
        if (x.size() <= short_range) return numeric::fold_copy(x, op, init);
      }
      const threads limit =
          numeric::team_of(policy, Input::unseen && builtin_on<Op, T> && scalar<T>);
      return detail::reduce_range(limit, x, op, std::addressof(std::as_const(init)));
    } else if constexpr (float_sum<Input, T, Op>) {
      return sum_loop<T>::template run<outputs::none>(in, nowhere, init);
    }
  }
  return numeric::plain_loop<outputs::none, T>(in, nowhere, op, std::move(init));
}

/// A container where the first iterator belongs. A built-in array decays to an iterator.
template <class A>
concept container = std::ranges::range<A> && !std::is_array_v<std::remove_cvref_t<A>> &&
                    !std::input_or_output_iterator<std::remove_cvref_t<A>>;

struct call;

/// Only exclusive_scan has an overload for `missing_init`.
template <class First = absent, class... Rest>
constexpr mistake diagnose() {
  if constexpr (policy<First>) {
    return diagnose<Rest...>();
  } else if constexpr (container<First>) {
    return mistake::ranges;
  } else {
    return iterator<std::decay_t<First>> && sizeof...(Rest) == 2 ? mistake::missing_init
                                                                 : mistake::none;
  }
}

}  // namespace upsweep::detail::numeric

namespace upsweep::detail {

template <class... Args>
inline constexpr mistake diagnosis<numeric::call, Args...> = numeric::diagnose<Args...>();

}  // namespace upsweep::detail
