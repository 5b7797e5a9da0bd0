// Loops over the catalogues, so that a new operator or element type is tested with no edit.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include <upsweep/operators/catalogue.hpp>
#include <upsweep/order/accumulator.hpp>

#ifdef __CUDACC__  // the device's cases are built without GoogleTest
#include "support/random_bits.hpp"
#define SCOPED_TRACE(message) static_cast<void>(message)
#else
#include "support/support.hpp"
#endif

namespace upsweep::test {

/// Calls `f(Op{}, E{})` for each operator of the catalogue and each type that it takes.
template <class F>
void for_each_pair(const F& f) {
  detail::for_each_operator([&]<class Op>(Op op, detail::operator_names names) {
    detail::for_each_element([&]<class E>(E value) {
      if constexpr (detail::defined_on<Op, E>) {
        SCOPED_TRACE(
            std::string(*names.begin()).append(" of ").append(detail::element_of<E>.name()));
        f(op, value);
      }
    });
  });
}

/// The type that stands for Op: `float` if it takes that, or `int`, or else any that it takes.
template <class Op, class E>
concept stands_for_operator = (detail::defined_on<Op, float>
                                   ? std::same_as<E, float>
                                   : !detail::defined_on<Op, int> || std::same_as<E, int>);

/// The same for fewer pairs, which compile sooner: each operator on one type, and each type that
/// is not a plain number in a sum.
template <class F>
void for_each_entry(const F& f) {
  for_each_pair([&]<class Op, class E>([[maybe_unused]] Op op, [[maybe_unused]] E value) {
    if constexpr (stands_for_operator<Op, E> || (std::same_as<Op, plus> && !detail::number<E>))
      f(op, value);
  });
}

/// Values whose extremes keep changing and whose product lasts. Floats have a NaN near the end.
template <class E>
std::vector<E> sample_values(std::size_t n, std::uint64_t seed) {
  using W = detail::widened_t<E>;
  random_bits random(seed);
  std::vector<E> x(n);
  for (std::size_t i = 0; i < n; ++i) {
    const auto real = [&] {
      const double spread = 0.02 + 0.2 * static_cast<double>(i) / static_cast<double>(n);
      return (1 + spread * (random.unit() - 0.5)) * (random.below(4) == 0 ? -1 : 1);
    };
    if constexpr (std::same_as<E, bool>) {
      x[i] = (i < n / 2) != (random.below(16) == 0);
    } else if constexpr (std::integral<E>) {
      const std::size_t bits = 2 + (8 * sizeof(E) - 2) * i / n;
      x[i] = static_cast<E>(
          (random() >> (64 - bits) ^ (random.below(4) == 0 && std::is_signed_v<E> ? ~0ULL : 0)) |
          1);
    } else if constexpr (detail::complex_number<E>) {
      x[i] = E(std::polar(std::abs(real()), 6 * random.unit()));
    } else if constexpr (detail::one_of<E, rgba8, rgba32f>) {
      // Faint, and mostly empty, so that late ones still show.
      const double alpha = (std::same_as<E, rgba8> ? 255 : 1) * random.unit() / 8;
      const auto channel = [&](double share) { return static_cast<decltype(E::a)>(alpha * share); };
      if (random.below(n / 32 + 1) != 0) continue;
      x[i] = {channel(random.unit()), channel(random.unit()), channel(random.unit()), channel(1)};
    } else {
      x[i] = static_cast<E>(n > 20 && i == n - n / 10 ? std::numeric_limits<W>::quiet_NaN()
                                                      : static_cast<W>(real()));
    }
  }
  return x;
}

/// The inclusive scan by the operator's definition: its lift, its combine, and its lower. That is
/// the plain loop or, where it rounds, the scalar form of its order.
template <class Op, class E, class Out = detail::output_t<Op, E>>
std::vector<Out> by_definition(const std::vector<E>& x) {
  using T = detail::partial_t<Op, E>;
  const auto op = canonical<T>(Op{});
  auto running = [&] {
    if constexpr (exact_on<Op, T>) {
      return T{};
    } else {
      return order::accumulator(order::choose<T>(op));
    }
  }();
  std::vector<Out> y(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const T partial = detail::lift<T, Op>(E{x[i]}, i);
    if constexpr (exact_on<Op, T>) {
      y[i] = detail::lower<Out, Op>(running = i == 0 ? partial : op(running, partial));
    } else {
      y[i] = detail::lower<Out, Op>(static_cast<T>(running.push(partial)));
    }
  }
  return y;
}

}  // namespace upsweep::test
