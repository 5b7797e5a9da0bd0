// The cells of the built-in operators.
#include "cells.hpp"

namespace upsweep::bench {
namespace {

constexpr auto greater_of = [](auto a, auto b) { return std::max(a, b); };

const enrolment builtin_cells{[] {
  constexpr floors sums{0.8, 0.9}, others{0.6, 0.9};
  return std::vector{
      scans<std::int32_t>("int32 sum", exact_floors, std::plus<>()),
      scans<std::int64_t>("int64 sum", exact_floors, std::plus<>()),
      scans<float>("float sum", sums, std::plus<>()),
      scans<double>("double sum", sums, std::plus<>()),
      scans<float>("float product", others, std::multiplies<>()),
      scans<double>("double product", others, std::multiplies<>()),
      scans<double>("double product of 1e-20", others, std::multiplies<>(), {}, 1e-20),
      scans<std::int32_t>("int32 maximum", exact_floors, maximum{}, greater_of),
      scans<float>("float maximum", exact_floors, maximum{}, greater_of),
      scans<double>("double log-sum-exp", others, log_sum_exp{})};
}};

}  // namespace
}  // namespace upsweep::bench
