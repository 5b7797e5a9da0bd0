// What defines a network: a rule that gives any step of any level on demand.
#pragma once

#include <bit>
#include <cstddef>

#include <upsweep/networks/network.hpp>

namespace upsweep::networks {

using step = network::step;
using sweep = network::sweep;
inline constexpr std::size_t absent = network::absent;

class rule {
 public:
  explicit rule(std::size_t inputs) : n(inputs) {}
  virtual ~rule() = default;

  [[nodiscard]] virtual std::size_t levels() const = 0;
  [[nodiscard]] virtual std::size_t step_count(std::size_t level) const = 0;
  /// Step `k` of a level. Its wire rises with `k`, and it reads no wire that is absent.
  [[nodiscard]] virtual step step_at(std::size_t level, std::size_t k) const = 0;

  [[nodiscard]] virtual std::size_t wires() const { return n; }
  [[nodiscard]] virtual sweep sweep_of(std::size_t /*level*/) const { return sweep::none; }
  [[nodiscard]] virtual bool needs_buffer(std::size_t /*level*/) const { return false; }
  /// Whether every step is an extend(), with `left` never falling as `k` rises.
  [[nodiscard]] virtual bool only_extends() const { return true; }

 protected:
  const std::size_t n;
};

/// The usual step: put what `left` holds in front of what `wire` holds.
constexpr step extend(std::size_t wire, std::size_t left) { return {wire, left, wire}; }

constexpr std::size_t power_of_two(std::size_t exponent) { return std::size_t{1} << exponent; }
constexpr std::size_t floor_log2(std::size_t n) { return n == 0 ? 0 : std::bit_width(n) - 1; }
constexpr std::size_t ceil_log2(std::size_t n) { return n == 0 ? 0 : std::bit_width(n - 1); }

}  // namespace upsweep::networks
