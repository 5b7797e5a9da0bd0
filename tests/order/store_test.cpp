// The loop that writes arrays from vectors: every value arrives, and nothing lands outside.
#include <cstdint>
#include <cstring>
#include <vector>

#include <upsweep/detail/elements/any_array.hpp>
#include <upsweep/detail/simd/copy.hpp>

#include "support/support.hpp"

namespace upsweep::simd {
namespace {

TEST(Store, CopiesEveryLengthToEveryPlaceInALine) {
  const auto from = test::random_values<std::uint8_t>(200, 1);
  test::for_each_isa([&] {
    for (const bool bypass_cache : {false, true}) {
      for (std::size_t start = 64; start < 128; ++start) {
        for (std::size_t bytes = 0; bytes < from.size(); ++bytes) {
          std::vector<std::uint8_t> actual(400, 0xAB), expected = actual;
          std::memcpy(&expected[start], from.data(), bytes);
          copy_lines(&actual[start], from.data(), bytes, bypass_cache, from.data());
          ASSERT_EQ(actual, expected) << bytes << " bytes at " << start;
        }
      }
    }
  });
}

TEST(Store, StreamsNarrowedValuesInEitherDirection) {
  const auto from = test::random_values<double>(50, 1);
  test::for_each_isa([&] {
    for (const bool backwards : {false, true}) {
      for (std::size_t start = 64; start < 80; ++start) {
        for (std::size_t n = 0; n < from.size(); ++n) {
          std::vector<float> actual(144, -7), expected = actual;
          for (std::size_t i = 0; i < n; ++i) {
            expected[backwards ? start - i : start + i] = static_cast<float>(from[i]);
          }
          detail::any_array(&actual[start], backwards ? -1 : 1).store(0, n, from.data(), true);
          ASSERT_EQ(actual, expected) << n << " values at " << start;
        }
      }
    }
  });
}

}  // namespace
}  // namespace upsweep::simd
