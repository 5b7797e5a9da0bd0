// The scans and reductions of <numeric>, with the standard's signatures, results and accumulator
// types: write upsweep::numeric:: for std::. docs/coming-from.md says what differs.
//
// Random-access iterators take the code of the range calls, and any others a loop. Sums of floats
// have upsweep's bits either way. With no policy, your operators, transforms and iterators run on
// the calling thread alone. upsweep::threads(n) is a policy too.
#pragma once

#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

#include <upsweep/detail/numeric/route.hpp>

namespace upsweep::numeric {

// The template parameters are in libstdc++'s order, with constraints. An unqualified call that also
// finds the standard's function then prefers ours.

/// init op x[0] op ... op x[n-1], in T.
template <class In, class T, class Op>
requires detail::numeric::iterator<In>
constexpr T reduce(In first, In last, T init, Op op) {
  return detail::numeric::fold(detail::numeric::no_policy(),
                               detail::numeric::input<In>{first, last}, op, init);
}

template <class In, class T>
requires detail::numeric::iterator<In>
constexpr T reduce(In first, In last, T init) {
  return numeric::reduce(first, last, std::move(init), std::plus<>());
}

template <class In>
requires detail::numeric::iterator<In>
constexpr std::iter_value_t<In> reduce(In first, In last) {
  return numeric::reduce(first, last, std::iter_value_t<In>{});
}

/// The reduction of each f(x[i]).
template <class In, class T, class Op, class Unary>
requires detail::numeric::iterator<In>
constexpr T transform_reduce(In first, In last, T init, Op op, Unary f) {
  return detail::numeric::fold(detail::numeric::no_policy(),
                               detail::numeric::input<In, Unary>{first, last, std::move(f)}, op,
                               init);
}

/// The reduction of each f(x[i], other[i]): by default, the inner product.
template <class In, class Other, class T, class Op, class Binary>
requires detail::numeric::iterator<In>
constexpr T transform_reduce(In first, In last, Other other, T init, Op op, Binary f) {
  return detail::numeric::fold(
      detail::numeric::no_policy(),
      detail::numeric::paired_input<In, Other, Binary>{first, last, other, std::move(f)}, op, init);
}

template <class In, class Other, class T>
requires detail::numeric::iterator<In>
constexpr T transform_reduce(In first, In last, Other other, T init) {
  return numeric::transform_reduce(first, last, other, std::move(init), std::plus<>(),
                                   std::multiplies<>());
}

/// out[i] = init op x[0] op ... op x[i], in T. Like each scan, returns the end of the output.
template <class In, class Out, class Op, class T>
requires detail::numeric::iterator<In>
constexpr Out inclusive_scan(In first, In last, Out out, Op op, T init) {
  return detail::numeric::inclusive(detail::numeric::no_policy(),
                                    detail::numeric::input<In>{first, last}, out, op, init);
}

/// out[i] = x[0] op ... op x[i], in the input's value type.
template <class In, class Out, class Op>
requires detail::numeric::iterator<In>
constexpr Out inclusive_scan(In first, In last, Out out, Op op) {
  return detail::numeric::inclusive(detail::numeric::no_policy(),
                                    detail::numeric::input<In>{first, last}, out, op);
}

template <class In, class Out>
requires detail::numeric::iterator<In>
constexpr Out inclusive_scan(In first, In last, Out out) {
  return numeric::inclusive_scan(first, last, out, std::plus<>());
}

/// out[i] = init op x[0] op ... op x[i-1], in T.
template <class In, class Out, class T, class Op>
requires detail::numeric::iterator<In>
constexpr Out exclusive_scan(In first, In last, Out out, T init, Op op) {
  return detail::numeric::exclusive(detail::numeric::no_policy(),
                                    detail::numeric::input<In>{first, last}, out, op, init);
}

template <class In, class Out, class T>
requires detail::numeric::iterator<In>
constexpr Out exclusive_scan(In first, In last, Out out, T init) {
  return numeric::exclusive_scan(first, last, out, std::move(init), std::plus<>());
}

/// The inclusive scan of each f(x[i]), in T, or without an `init` in the type that f returns.
template <class In, class Out, class Op, class Unary, class T>
requires detail::numeric::iterator<In>
constexpr Out transform_inclusive_scan(In first, In last, Out out, Op op, Unary f, T init) {
  return detail::numeric::inclusive(detail::numeric::no_policy(),
                                    detail::numeric::input<In, Unary>{first, last, std::move(f)},
                                    out, op, init);
}

template <class In, class Out, class Op, class Unary>
requires detail::numeric::iterator<In>
constexpr Out transform_inclusive_scan(In first, In last, Out out, Op op, Unary f) {
  return detail::numeric::inclusive(detail::numeric::no_policy(),
                                    detail::numeric::input<In, Unary>{first, last, std::move(f)},
                                    out, op);
}

/// The exclusive scan of each f(x[i]), in T.
template <class In, class Out, class T, class Op, class Unary>
requires detail::numeric::iterator<In>
constexpr Out transform_exclusive_scan(In first, In last, Out out, T init, Op op, Unary f) {
  return detail::numeric::exclusive(detail::numeric::no_policy(),
                                    detail::numeric::input<In, Unary>{first, last, std::move(f)},
                                    out, op, init);
}

// The same calls, with an execution policy. An exception reaches the caller.

template <class Policy, class In, class T, class Op>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> T reduce(Policy&& policy,
                                                                                   In first,
                                                                                   In last, T init,
                                                                                   Op op) {
  return detail::numeric::fold(policy, detail::numeric::input<In>{first, last}, op, init);
}

template <class Policy, class In, class T>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> T reduce(Policy&& policy,
                                                                                   In first,
                                                                                   In last,
                                                                                   T init) {
  return numeric::reduce(policy, first, last, std::move(init), std::plus<>());
}

template <class Policy, class In>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> std::iter_value_t<In>
reduce(Policy&& policy, In first, In last) {
  return numeric::reduce(policy, first, last, std::iter_value_t<In>{});
}

template <class Policy, class In, class T, class Op, class Unary>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> T
transform_reduce(Policy&& policy, In first, In last, T init, Op op, Unary f) {
  return detail::numeric::fold(policy, detail::numeric::input<In, Unary>{first, last, std::move(f)},
                               op, init);
}

template <class Policy, class In, class Other, class T, class Op, class Binary>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> T
transform_reduce(Policy&& policy, In first, In last, Other other, T init, Op op, Binary f) {
  return detail::numeric::fold(
      policy, detail::numeric::paired_input<In, Other, Binary>{first, last, other, std::move(f)},
      op, init);
}

template <class Policy, class In, class Other, class T>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> T
transform_reduce(Policy&& policy, In first, In last, Other other, T init) {
  return numeric::transform_reduce(policy, first, last, other, std::move(init), std::plus<>(),
                                   std::multiplies<>());
}

template <class Policy, class In, class Out, class T, class Op>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> Out
inclusive_scan(Policy&& policy, In first, In last, Out out, Op op, T init) {
  return detail::numeric::inclusive(policy, detail::numeric::input<In>{first, last}, out, op, init);
}

template <class Policy, class In, class Out, class Op>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> Out
inclusive_scan(Policy&& policy, In first, In last, Out out, Op op) {
  return detail::numeric::inclusive(policy, detail::numeric::input<In>{first, last}, out, op);
}

template <class Policy, class In, class Out>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> Out
inclusive_scan(Policy&& policy, In first, In last, Out out) {
  return numeric::inclusive_scan(policy, first, last, out, std::plus<>());
}

template <class Policy, class In, class Out, class T, class Op>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> Out
exclusive_scan(Policy&& policy, In first, In last, Out out, T init, Op op) {
  return detail::numeric::exclusive(policy, detail::numeric::input<In>{first, last}, out, op, init);
}

template <class Policy, class In, class Out, class T>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> Out
exclusive_scan(Policy&& policy, In first, In last, Out out, T init) {
  return numeric::exclusive_scan(policy, first, last, out, std::move(init), std::plus<>());
}

template <class Policy, class In, class Out, class Op, class Unary, class T>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> Out
transform_inclusive_scan(Policy&& policy, In first, In last, Out out, Op op, Unary f, T init) {
  return detail::numeric::inclusive(
      policy, detail::numeric::input<In, Unary>{first, last, std::move(f)}, out, op, init);
}

template <class Policy, class In, class Out, class Unary, class Op>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> Out
transform_inclusive_scan(Policy&& policy, In first, In last, Out out, Op op, Unary f) {
  return detail::numeric::inclusive(
      policy, detail::numeric::input<In, Unary>{first, last, std::move(f)}, out, op);
}

template <class Policy, class In, class Out, class T, class Op, class Unary>
requires detail::numeric::policy<Policy> && detail::numeric::iterator<In> Out
transform_exclusive_scan(Policy&& policy, In first, In last, Out out, T init, Op op, Unary f) {
  return detail::numeric::exclusive(
      policy, detail::numeric::input<In, Unary>{first, last, std::move(f)}, out, op, init);
}

#define UPSWEEP_EXPLAIN_ITERATORS(name)                                                  \
  UPSWEEP_EXPLAIN(name, numeric::call, ranges,                                           \
                  "the calls in upsweep::numeric take iterators, as the standard's do: " \
                  "pass x.begin() and x.end(), or call the function in namespace upsweep")
UPSWEEP_EXPLAIN_ITERATORS(reduce)
UPSWEEP_EXPLAIN_ITERATORS(transform_reduce)
UPSWEEP_EXPLAIN_ITERATORS(inclusive_scan)
UPSWEEP_EXPLAIN_ITERATORS(exclusive_scan)
UPSWEEP_EXPLAIN_ITERATORS(transform_inclusive_scan)
UPSWEEP_EXPLAIN_ITERATORS(transform_exclusive_scan)
#undef UPSWEEP_EXPLAIN_ITERATORS
UPSWEEP_EXPLAIN_INIT(exclusive_scan, numeric::call)

}  // namespace upsweep::numeric
