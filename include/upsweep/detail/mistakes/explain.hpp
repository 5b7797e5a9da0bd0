// Makes a compiler's first error, for a call that no overload takes, a sentence.
//
// Each public call has one more overload for each mistake, which takes any arguments that show that
// mistake, and is marked unavailable with the sentence. Unlike a static_assert, that leaves the
// call ill-formed in a requires-expression too. Such an overload is the best match whenever it is
// viable, so a diagnosis may name a mistake only where no real overload can be.
#pragma once

#include <concepts>
#include <iterator>
#include <ranges>
#include <type_traits>

#include <upsweep/parallel/threads.hpp>
#include <upsweep/scan/shaped.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep::detail {

enum class mistake {
  none,
  iterators,
  ranges,
  policy,
  late_threads,
  not_random_access,
  const_output,
  missing_output,
  missing_axis,
  no_strides,
  not_flat,
  missing_init,
  init_and_operator,
  mutable_operator,
  operator_shape,
  element_type,
  init_type,
  second_argument,
  const_keys,
  key_type,
  comparison,
  projection,
  order,
  reversed_alone,
  index_type,
};

/// Stands for an argument that was not given.
struct absent {};

/// GCC takes an unavailable function in a requires-expression, but not a result of this type.
struct no_result {
  ~no_result() = delete;
};

template <class A, class T>
concept is = std::same_as<std::remove_cvref_t<A>, T>;

template <class A>
concept iterator_argument =
    std::input_or_output_iterator<std::remove_cvref_t<A>> && !std::ranges::range<A>;

/// Some kind of array, though maybe not one that the call takes.
template <class A>
concept array_argument = std::ranges::range<A> || shaped_array<A> || requires(A& array) {
  array.rows();
  array.cols();
};

/// What is wrong with an argument that should be a sized random-access range.
template <class A>
constexpr mistake in_range() {
  if constexpr (input_array<A>) {
    return mistake::none;
  } else if constexpr (std::ranges::range<A>) {
    return mistake::not_random_access;
  } else if constexpr (array_argument<A>) {
    return mistake::not_flat;
  } else {
    return iterator_argument<A> ? mistake::iterators : mistake::missing_output;
  }
}

/// The mistakes that any call can show, and then those that `Call::check<Args...>()` finds.
template <class Call, class First = absent, class Second = absent, class Third = absent,
          class... Rest>
constexpr mistake diagnose() {
  if constexpr (is<First, threads>) {
    return diagnose<Call, Second, Third, Rest...>();
  } else if constexpr (array_argument<First>) {
    if constexpr (is<Second, threads> || is<Third, threads> || (is<Rest, threads> || ...)) {
      return mistake::late_threads;
    } else {
      return Call::template check<First, Second, Third, Rest...>();
    }
  } else if constexpr (iterator_argument<First> && iterator_argument<Second>) {
    // Two pointers and a count are a call of upsweep::cuda's.
    const bool counted =
        std::is_pointer_v<std::remove_cvref_t<First>> && std::integral<std::remove_cvref_t<Third>>;
    return counted ? mistake::none : mistake::iterators;
  } else if constexpr (std::is_empty_v<std::remove_cvref_t<First>>) {
    return array_argument<Second> || iterator_argument<Second> ? mistake::policy : mistake::none;
  } else {
    return mistake::none;
  }
}

/// A call that takes no ranges specialises this.
template <class Call, class... Args>
inline constexpr mistake diagnosis = diagnose<Call, Args...>();

}  // namespace upsweep::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names

/// The overload of `name` for arguments in which `Call`, in namespace detail, finds `what`.
#if __has_attribute(unavailable) && !defined(__CUDACC__)
#define UPSWEEP_EXPLAIN_AS(Parameter, name, Call, what, sentence)             \
  template <class... Args>                                                    \
  requires(detail::diagnosis<detail::Call, Args...> == detail::mistake::what) \
      __attribute__((unavailable("upsweep: " sentence))) detail::no_result    \
      name(Parameter...);
#else
#define UPSWEEP_EXPLAIN_AS(Parameter, name, Call, what, sentence)
#endif

#define UPSWEEP_EXPLAIN(...) UPSWEEP_EXPLAIN_AS(Args&&, __VA_ARGS__)

/// For arguments that may be meant for a user's function of the same name. Constant references
/// match no better than that does, so it is still the one called.
#define UPSWEEP_EXPLAIN_FOREIGN(...) UPSWEEP_EXPLAIN_AS(const Args&, __VA_ARGS__)

/// Those that any call on ranges can show.
#define UPSWEEP_EXPLAIN_RANGES(name, Call)                                                        \
  UPSWEEP_EXPLAIN_FOREIGN(name, Call, iterators,                                                  \
                          "this call takes whole ranges, not iterators: pass the container or a " \
                          "std::span. The calls in upsweep::numeric take iterators")              \
  UPSWEEP_EXPLAIN_FOREIGN(name, Call, policy,                                                     \
                          "this call takes no execution policy: leave it out, or pass "           \
                          "upsweep::threads(n). The calls in upsweep::numeric take one")          \
  UPSWEEP_EXPLAIN(name, Call, late_threads, "threads(n) must be the first argument")              \
  UPSWEEP_EXPLAIN_FOREIGN(                                                                        \
      name, Call, not_flat,                                                                       \
      "this call takes flat ranges, and no axis: pass a row, a column or a std::span")            \
  UPSWEEP_EXPLAIN_FOREIGN(                                                                        \
      name, Call, not_random_access,                                                              \
      "this call needs ranges with a size and random access, which a list or a set "              \
      "lacks. The calls in upsweep::numeric take any iterators")

#define UPSWEEP_EXPLAIN_INIT(name, Call) \
  UPSWEEP_EXPLAIN(name, Call, missing_init, "an exclusive scan needs an initial value, such as 0")

// NOLINTEND(bugprone-macro-parentheses)
