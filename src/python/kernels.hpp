// The operators, and the pairs of element types, for which scans are instantiated.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>

#include <upsweep/operators/catalogue.hpp>

#include "python/array.hpp"

namespace upsweep::python {

/// NumPy's bool, in which any byte but 0 is true. Pillow's masks hold 255.
struct truth {
  std::uint8_t byte;
  operator std::uint64_t() const { return byte != 0 ? 1 : 0; }
};

/// Calls `f(Op{})` with the operator of that name, and returns its result.
template <class F>
bool with_operator(std::string_view name, const F& f) {
  if (name == "sum") return f(plus{});
  if (name == "prod") return f(multiplies{});
  if (name == "max") return f(maximum{});
  if (name == "min") return f(minimum{});
  return name == "logsumexp" && f(log_sum_exp{});
}

/// Calls `f(In{}, Out{}, Op{})` for a scan that reads `in` and accumulates in `out`. Returns false
/// if there is none. Only sums widen as they read; the package converts any other input first.
template <class F>
bool with_kernel(std::string_view name, element_type in, element_type out, const F& f) {
  using std::int8_t, std::int16_t, std::int32_t, std::int64_t;
  using std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t;
  if (in.kind == 'b' && in == out) {
    name = name == "sum" ? "max" : name == "prod" ? "min" : name;
    in.kind = out.kind = 'u';
  }
  return with_operator(name, [&]<class Op>(Op op) {
    const auto same_types = [&](auto value) { f(value, value, op); };
    if constexpr (std::same_as<Op, plus>) {
      if (in.size < out.size && out.without_sign() == element_type::of<uint64_t>()) {
        return with_type<truth, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t>(
            in, [&](auto value) { f(value, uint64_t{}, op); });
      }
      if (in == element_type::of<float>() && out == element_type::of<double>()) {
        f(float{}, double{}, op);
        return true;
      }
    }
    if constexpr (detail::one_of<Op, plus, multiplies>) {
      return in.without_sign() == out.without_sign() &&
             with_type<double, float, uint64_t, uint32_t, uint16_t, uint8_t, std::complex<double>,
                       std::complex<float>>(out.without_sign(), same_types);
    } else if constexpr (std::same_as<Op, log_sum_exp>) {
      return in == out && with_type<double, float>(out, same_types);
    } else {
      return in == out && with_type<double, float, int64_t, uint64_t, int32_t, uint32_t, int16_t,
                                    uint16_t, int8_t, uint8_t>(out, same_types);
    }
  });
}

}  // namespace upsweep::python
