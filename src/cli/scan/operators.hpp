// The operators that the commands offer by name, and the types that each computes and answers in.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <upsweep/operators/catalogue.hpp>

#include "cli/io/message.hpp"
#include "cli/scan/convert.hpp"

namespace upsweep::cli {

inline constexpr std::tuple named_operators{
    std::pair{"sum", plus{}},    std::pair{"product", multiplies{}},   std::pair{"min", minimum{}},
    std::pair{"max", maximum{}}, std::pair{"and", bit_and{}},          std::pair{"or", bit_or{}},
    std::pair{"xor", bit_xor{}}, std::pair{"logsumexp", log_sum_exp{}}};

inline std::vector<std::string> operator_names() {
  return std::apply([](auto... entry) { return std::vector<std::string>{entry.first...}; },
                    named_operators);
}

template <class Op>
concept arithmetic = detail::one_of<Op, plus, multiplies>;

template <class Op, class T>
concept defined_on = arithmetic<Op> ||
                     (detail::one_of<Op, minimum, maximum>&& std::is_arithmetic_v<T>) ||
                     (detail::one_of<Op, bit_and, bit_or, bit_xor> && std::integral<T>) ||
                     (std::same_as<Op, log_sum_exp> && std::floating_point<T>);

/// The identity in `result`, which may be narrower than the working type T.
template <class T, class Op>
T identity_in(dtype result) {
  if constexpr (std::integral<T> && detail::one_of<Op, minimum, maximum, bit_and>) {
    const bool is_signed = result.kind == 'i';
    const std::size_t value_bits = result.kind == 'b' ? 1 : 8 * result.size - (is_signed ? 1 : 0);
    const auto highest = static_cast<T>(~std::uint64_t{0} >> (64 - value_bits));
    if (std::same_as<Op, maximum>) return is_signed ? ~highest : 0;
    return std::same_as<Op, bit_and> && is_signed ? ~T{0} : highest;
  } else {
    return operator_traits<Op, T>::identity();
  }
}

/// Calls `f(T{}, Op{}, working, result)` for the operator called `name` on values of `input`, where
/// T is the working type. Throws if there is no such operator, or it does not take such values.
template <class F>
void with_operator(const std::string& name, dtype input, F f) {
  const auto offer = [&]<class Op>(std::pair<const char*, Op> entry) {
    if (name != entry.first) return false;
    const bool logarithmic = std::same_as<Op, log_sum_exp>;
    const dtype working = logarithmic && input.is_integer() ? dtype{'f', 8} : working_type(input);
    const bool keeps_type = input.is_integer() && !arithmetic<Op> && !logarithmic;
    with_working_type(working, [&]<class T>(T value) {
      if constexpr (defined_on<Op, T>) {
        f(value, Op{}, working, keeps_type ? input.native() : working);
      } else {
        fail("--op " + name, "not defined for " + input.name() + " values");
      }
    });
    return true;
  };
  if (!std::apply([&](auto... entry) { return (offer(entry) || ...); }, named_operators)) {
    fail("--op " + name, "no such operator");
  }
}

}  // namespace upsweep::cli
