// The one rule for the type of a calculation, which docs/reference.md states under "Types".
//
// The type holds every input exactly, and is at least the common type of input and output. An
// `init` or a coefficient that it cannot hold widens it, or is refused. In, Out and Init are types
// of elements here, and an Init of `void` means that there is none. The rule sees elements once
// they are widened and lifted, and an `init` is a partial.
#pragma once

#include <concepts>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <utility>

#include <upsweep/detail/operators/values.hpp>
#include <upsweep/operators/catalogue.hpp>

namespace upsweep::detail {

template <class Op, class T>
concept builtin_on = builtin_operator<canonical_t<Op, T>>;

template <class In, class Least>
auto at_least() {
  if constexpr (holds<Least, In>) {
    return std::type_identity<Least>();
  } else if constexpr (any_integer<Least> && sizeof(Least) <= 8) {
    return std::type_identity<std::int64_t>();  // In is signed, and Least is not
  } else {
    return std::type_identity<holding_t<In, Least>>();
  }
}

/// Least, or a type as wide that holds In.
template <class In, class Least>
using at_least_t = typename decltype(at_least<In, Least>())::type;

template <class Op, class T>
auto returned() {
  if constexpr (std::invocable<const Op&, const T&, const T&>) {
    using result = std::remove_cvref_t<std::invoke_result_t<const Op&, const T&, const T&>>;
    return std::conditional<scalar<result>, result, T>();
  } else {
    return std::type_identity<void>();
  }
}

/// The number that Op makes of two T, or `void` if it takes none.
template <class Op, class T>
using returned_t = typename decltype(returned<Op, T>())::type;

/// Op takes two T, and keeps their width.
template <class Op, class T>
concept keeps = holds<returned_t<Op, T>, T>;

/// Init asks for more than T has. An integer says nothing about floats, nor about signedness.
template <class Init, class T>
concept outranks = scalar<Init> && !holds<T, Init> &&
                   (!any_integer<Init> || (any_integer<T> && sizeof(Init) > sizeof(T)));

template <class In, class T, class Op, class Init>
auto widened_by() {
  if constexpr (outranks<Init, T>) {
    using wider = at_least_t<In, common_t<T, Init>>;
    return std::conditional<keeps<Op, wider>, wider, T>();
  } else {
    return std::type_identity<T>();
  }
}

template <class In, class Out, class Op>
auto builtin_calculation() {
  using common = common_t<In, Out>;
  if constexpr (holds<common, In> || wraps<Op, common>) {
    return std::type_identity<common>();
  } else if constexpr (selects<Op, common> && any_integer<common>) {
    return std::make_signed<common>();
  } else if constexpr (!builtin_on<Op, at_least_t<In, common>>) {
    return std::type_identity<common>();  // std::plus<float> names its type
  } else if constexpr (selects<Op, common>) {
    return std::type_identity<common>();  // rounding keeps order, so it may as well come first
  } else if constexpr (acts_as<Op, common, plus> && sizeof(In) == 8 && any_integer<In> &&
                       one_of<Out, float, double>) {
    return std::type_identity<int128>();  // unlike long double, the same on every machine
  } else {
    return std::type_identity<at_least_t<In, common>>();
  }
}

template <class In, class Out, class Op, class Init>
auto own_calculation() {
  using common = common_t<In, Out>;
  using held = at_least_t<In, common>;
  // `int` is also what every literal and every sum of narrower integers is, so it asks for nothing.
  using asked = std::conditional_t<std::same_as<Init, int>, void, Init>;
  using T = typename decltype(widened_by<In, std::conditional_t<keeps<Op, held>, held, common>, Op,
                                         asked>())::type;
  using result = returned_t<Op, T>;
  constexpr bool wider = holds<result, T> && !holds<T, result> && !std::same_as<result, int> &&
                         complex_number<result> == complex_number<T>;
  return std::conditional<wider, result, T>();
}

template <class In, class Out, class Op, class Init>
auto calculation() {
  if constexpr (lowers<Op, In>) {
    return std::type_identity<In>();
  } else if constexpr (!std::same_as<combine_t<Op>, Op>) {
    return calculation<In, Out, combine_t<Op>, Init>();
  } else if constexpr (scalar<In> && scalar<Out>) {
    if constexpr (builtin_on<Op, common_t<In, Out>>) {
      return builtin_calculation<In, Out, Op>();
    } else {
      return own_calculation<In, Out, Op, Init>();
    }
  } else if constexpr (requires { requires !std::ranges::view<std::common_type_t<In, Out>>; }) {
    return std::common_type<In, Out>();
  } else {
    return std::type_identity<Out>();  // a view, such as std::string_view, owns nothing
  }
}

/// What a scan from In to Out accumulates in, unless with_init() has to widen it.
template <class In, class Out, class Op = plus, class Init = void>
using calculation_t =
    typename decltype(calculation<partial_t<Op, In>, widened_t<Out>, Op, widened_t<Init>>())::type;

template <class In, class Op, class Init>
auto total() {
  if constexpr (stored_narrow<In> && std::floating_point<Init>) {
    return total<widened_t<In>, Op, Init>();
  } else if constexpr (!scalar<In>) {
    return std::type_identity<In>();
  } else if constexpr (grows<Op, std::int64_t> && any_integer<In> && sizeof(In) < 8) {
    using wide =
        std::conditional_t<holds<std::uint64_t, In> && integer<In>, std::uint64_t, std::int64_t>;
    return widened_by<In, wide, Op, Init>();
  } else if constexpr (builtin_on<Op, In> || std::is_void_v<returned_t<Op, In>>) {
    return widened_by<In, In, Op, Init>();
  } else {
    return widened_by<In, common_t<In, returned_t<Op, In>>, Op, Init>();
  }
}

/// The output's type where there is no output array, as in reduce().
template <class In, class Op, class Init = void>
using total_t =
    std::conditional_t<lowers<Op, partial_t<Op, In>>, output_t<Op, In>,
                       typename decltype(total<output_t<Op, In>, combine_t<Op>, Init>())::type>;

/// What sums of products of these numbers, the output among them, are computed in.
template <scalar... Ts>
using arithmetic_t =
    std::conditional_t<(any_integer<Ts> && ...), common_t<Ts...>, holding_t<Ts...>>;

/// Op can scan In to Out from an Init.
template <class Op, class In, class Out, class Init = void,
          class T = calculation_t<In, Out, Op, Init>>
concept calculates = converts_to < const partial_t<Op, In>
&, T > &&operator_on<combine_t<Op>, T>&&
           given_as<std::conditional_t<std::is_void_v<Init>, T, Init>, T>;

/// Whether `init` lies beyond all of T, on the side where it loses to every element.
template <class T, class Op, class Init>
bool never_selected(const Init& init) {
  if (detail::is_nan(init)) return false;
  using both = holding_t<T, Init>;
  const auto edge = static_cast<both>(traits_of<Op, T>::identity());
  return canonical_t<Op, T>{}(static_cast<both>(init), edge) == edge;
}

/// Returns `body(start)`, where `start` is `init` in the type to accumulate in: calculation_t if
/// that has its value, or else a wider one. Throws std::invalid_argument if a wider one would not
/// help. `shown` says whether `init` itself may be an output.
template <class Element, class Output, class Op, class Init, class Body>
decltype(auto) with_init(const Init& given, [[maybe_unused]] bool shown, const Body& body) {
  using T = calculation_t<Element, Output, Op, Init>;
  using In = partial_t<Op, Element>;
  using Out = std::conditional_t<lowers<Op, In>, In, widened_t<Output>>;
  const auto& init = detail::unwrapped<T>(given);
  using V = std::remove_cvref_t<decltype(init)>;
  if constexpr (scalar<In> && scalar<Out> && scalar<V> && !holds<T, V>) {
    if (!detail::fits<T>(init)) {
      if constexpr (wraps<Op, T> && any_integer<V>) {
        constexpr bool masks = !grows<Op, T>;
        if (detail::fits<Out>(init) || (masks && (detail::fits<std::make_signed_t<T>>(init) ||
                                                  detail::fits<std::make_unsigned_t<T>>(init)))) {
          return body(static_cast<T>(init));
        }
      } else if constexpr (builtin_on<Op, T> && !(any_integer<T> && holds<T, Out>)) {
        using wide = holding_t<In, Out, V>;
        if constexpr (builtin_on<Op, wide> && !wraps<Op, T>) {
          if (!any_integer<T> || !any_integer<Out> || detail::fits<Out>(init)) {
            return body(detail::exactly<wide>(init, "init"));
          }
        }
      }
      if constexpr (selects<Op, T> && any_integer<T>) {
        if (!shown && never_selected<T, Op>(init)) return body(traits_of<Op, T>::identity());
      }
      refuse_inexact<T>("init");
    }
  }
  return body(detail::exactly<T>(init, "init"));
}

}  // namespace upsweep::detail
