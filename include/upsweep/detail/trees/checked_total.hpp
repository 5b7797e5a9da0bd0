// Integer sums wrap, so a tree's own nodes cannot show that its weights have overflowed.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include <upsweep/detail/operators/values.hpp>

namespace upsweep::detail {

[[noreturn]] void refuse_negative_weight();

/// The total of a tree's integers, known only while none is negative and their sum fits T. The
/// first draw reads them all, and updates keep the total up to date from then on.
template <class T>
class checked_total {
 public:
  checked_total() = default;
  checked_total(const checked_total& other) noexcept : total_(other.shared().load()) {}
  checked_total(checked_total&& other) noexcept : total_(std::exchange(other.total_, unknown)) {}
  checked_total& operator=(checked_total other) noexcept {
    total_ = other.total_;
    return *this;
  }

  // These three are for updates, which have the tree to themselves.
  [[nodiscard]] bool known() const { return total_ != unknown; }
  void forget() { total_ = unknown; }

  /// Notes that a value of `before` has become `after`, while the total is known().
  void replace(T before, T after) {
    const int128 total = int128{total_} - before + after;
    total_ =
        fits<std::uint64_t>(after) && fits<T>(total) ? static_cast<std::uint64_t>(total) : unknown;
  }

  /// Throws std::invalid_argument if a value is negative, or their sum does not fit.
  T of(std::size_t n, const auto& weight_at) const {
    if (const std::uint64_t seen = shared().load(); seen != unknown) return static_cast<T>(seen);
    int128 sum = 0;
    for (std::size_t i = 0; i < n; ++i) {
      const T weight = weight_at(i);
      if (!fits<std::uint64_t>(weight)) refuse_negative_weight();
      sum += weight;
    }
    const T total = exactly<T>(sum, "the total weight");
    shared() = static_cast<std::uint64_t>(total);
    return total;
  }

 private:
  static constexpr std::uint64_t unknown = std::numeric_limits<std::uint64_t>::max();

  // Any number of threads may draw at once, and all would store the same.
  std::atomic_ref<std::uint64_t> shared() const { return std::atomic_ref(total_); }

  alignas(std::atomic_ref<std::uint64_t>::required_alignment) mutable std::uint64_t total_ =
      unknown;
};

}  // namespace upsweep::detail
