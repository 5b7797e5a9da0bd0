// An operator that is not associative at all, so that any change of grouping or order shows.
#pragma once

#include <cstdint>

#include <upsweep/operators/traits.hpp>

namespace upsweep::test {

struct mix {
  std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    return (a ^ (a >> 29)) * 0x9e3779b97f4a7c15 + b;
  }
};

}  // namespace upsweep::test

template <>
struct upsweep::operator_traits<upsweep::test::mix, std::uint64_t> {
  static constexpr bool exact = false;
};
