// Seeded data, bit-for-bit comparison, and a loop over the instruction sets.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <limits>
#include <type_traits>
#include <vector>

#include <upsweep/simd/isa.hpp>

#include "random_bits.hpp"

namespace upsweep::test {

/// Integers over their whole range, or floats uniform between `low` and `high`.
template <class T>
std::vector<T> random_values(std::size_t n, std::uint64_t seed, double low = -1, double high = 1) {
  random_bits random(seed);
  std::vector<T> values(n);
  for (T& value : values) {
    if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(low + (high - low) * random.unit());
    } else {
      value = static_cast<T>(random());
    }
  }
  return values;
}

inline bool same_bytes(const void* a, const void* b, std::size_t n) {
  return std::memcmp(a, b, n) == 0;
}

/// Whether two values have the same bits, NaN payloads and padding aside.
template <class T>
bool identical(const T& a, const T& b) {
  if constexpr (requires { a.imag(); }) {
    return identical(a.real(), b.real()) && identical(a.imag(), b.imag());
  } else {
    const bool padded =
        std::is_same_v<T, long double> && std::numeric_limits<long double>::digits == 64;
    return same_bytes(&a, &b, padded ? 10 : sizeof a) ||
           (a != a && b != b);  // NOLINT(misc-redundant-expression)
  }
}

/// Whether two vectors or spans of numbers hold the same bits, NaN payloads aside.
template <class A, class B>
testing::AssertionResult same_bits(const A& actual, const B& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  const auto* a = actual.data();
  const auto* b = expected.data();
  static_assert(std::is_same_v<decltype(a), decltype(b)>);
  if (actual.empty() || same_bytes(a, b, actual.size() * sizeof *a)) {
    return testing::AssertionSuccess();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!identical(a[i], b[i])) {
      return testing::AssertionFailure()
             << "at " << i << " of " << actual.size() << ": " << testing::PrintToString(a[i])
             << ", not " << testing::PrintToString(b[i]);
    }
  }
  return testing::AssertionSuccess();
}

/// Tells `./dev test` that the current test has run under the active instruction set.
inline void record_isa() {
  const char* path = std::getenv("UPSWEEP_TEST_ISA_LOG");
  const auto* test = testing::UnitTest::GetInstance()->current_test_info();
  if (path == nullptr || test == nullptr) return;
  std::ofstream(path, std::ios::app)
      << isa_name(active_isa()) << ' ' << test->test_suite_name() << '.' << test->name() << '\n';
}

/// Calls `body` once under each instruction set that this machine has.
template <class Body>
void for_each_isa(Body body) {
  const isa before = active_isa();
  for (const isa set : supported_isas()) {
    SCOPED_TRACE(isa_name(set));
    limit_isa(set);
    body();
    record_isa();
  }
  limit_isa(before);
}

}  // namespace upsweep::test
