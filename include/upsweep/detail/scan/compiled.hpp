// The scans that live in the compiled library, out of reach of the caller's compiler flags.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/detail/simd/convert.hpp>
#include <upsweep/order/accumulator.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::detail {

/// Whether the canonical operator Op on T is compiled.
template <class Op, class T>
concept compiled_on =
    (integer<T> && sizeof(T) <= 8 && builtin_operator<Op> && !std::same_as<Op, log_sum_exp>) ||
    (one_of<T, float, double> && one_of<Op, plus, multiplies, minimum, maximum, log_sum_exp>) ||
    (one_of<T, std::complex<float>, std::complex<double>> && one_of<Op, plus, multiplies>);

template <class Op, class T>
auto lane_for() {
  if constexpr (integer<T>) {  // wrapping arithmetic is blind to sign, and to bits above its own
    using U = simd::unsigned_of<std::max<std::size_t>(sizeof(T), 4)>;
    constexpr bool ordered = one_of<Op, minimum, maximum> && std::is_signed_v<T>;
    return std::conditional_t<ordered, std::make_signed_t<U>, U>{};
  } else {
    return typename order::order_of<T, Op>::value_type{};
  }
}

/// The type in which the kernels compute Op on T.
template <class Op, class T>
using lane_t = decltype(lane_for<Op, T>());

/// Where a scan's input comes from: an array, or else `read(first, count, to)`.
template <class T>
struct source {
  const T* data = nullptr;
  function_ref<void(std::size_t, std::size_t, T*)> read;
};

/// Where its output goes: `write(first, count, from, bypass_cache)`, or straight to `data` if that
/// is not null.
template <class T>
struct sink {
  T* data = nullptr;
  function_ref<void(std::size_t, std::size_t, const T*, bool)> write;
  std::size_t line_start = 0;  // an index whose element is the first written of its cache line
  bool in_place = false;
  std::size_t whole = 0;  // the size of the array, if this is one lane of many
};

/// T is a lane type. The calls are those of generic_backend.
template <class Op, class T>
struct compiled {
  using state_type = order::accumulator<order::order_of<T, Op>>;
  using partial_type = typename state_type::partial_type;

  static state_type start(const T* init);
  /// An exclusive scan with no `init` starts with T's identity, which joins no later output.
  static void scan(threads limit, state_type& state, const source<T>& in, const sink<T>& out,
                   std::size_t n, bool exclusive);
  static void fold(threads limit, state_type& state, const source<T>& in, std::size_t n,
                   std::vector<partial_type>* totals);

  /// start() and scan() in one call, with less overhead on short arrays.
  static void scan_array(threads limit, const T* in, T* out, std::size_t n, const T* init,
                         bool exclusive);
};

}  // namespace upsweep::detail
