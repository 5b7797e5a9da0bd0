// The numbers of a text, kept until all are known to be good.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "cli/io/dtype.hpp"
#include "cli/io/spool.hpp"
#include "cli/text/window.hpp"

namespace upsweep::cli {

/// If every one is written as an integer they are int64, or uint64 where only that holds them all.
/// Otherwise they are float64. Most of a long list is in a scratch file.
class text_values {
 public:
  /// Messages name `file`. The scratch file goes to `scratch_folder`.
  text_values(std::string file, std::string scratch_folder);

  /// Appends the plain number `text`, or returns false if it is not one. Throws if no double is
  /// near it.
  bool add(std::string_view text, std::uint64_t line);

  /// The fast way through most of a text: appends the number that starts `text`, if it is of the
  /// kind of the last and needs no check, and whitespace follows. Returns its size, or else 0.
  std::size_t add_leading(std::string_view text) {
    const char* last = text.data() + std::min(text.size(), ordinary_bytes);
    const auto take = [&](auto value) -> std::size_t {
      const auto [end, error] = std::from_chars(text.data(), last, value);
      if (error != std::errc() || end == last || !is_space(*end)) return 0;
      if (value >= exact_below || value <= -exact_below) return 0;
      bits_.push(std::bit_cast<std::uint64_t>(value));
      if constexpr (std::integral<decltype(value)>) {
        ++integers_;
        has_negative_ |= value < 0;
      }
      return end - text.data();
    };
    return has_real_ ? take(0.0) : oversized_.empty() ? take(std::int64_t{}) : 0;
  }

  /// Throws if type() would change an integer.
  void finish() const;

  [[nodiscard]] std::uint64_t size() const { return bits_.size(); }
  [[nodiscard]] dtype type() const {
    return size() == integers_ ? integer_type_ : detail::element_of<double>;
  }

  /// The last value added.
  [[nodiscard]] double back() const;

  /// Copies out `count` values of type(), from index `first` on.
  void read(std::uint64_t first, std::size_t count, void* to);

 private:
  static constexpr std::size_t ordinary_bytes = 32;  // "%.18e" writes 26
  static constexpr std::int64_t exact_below = std::int64_t{1} << 53;

  bool add_real(std::string_view text, std::uint64_t line, bool is_integer);
  void note_if_rounded(std::string_view text, std::uint64_t line, double value);

  std::string file_;
  spool<std::uint64_t> bits_;
  std::uint64_t integers_ = 0;  // so many at the start are kept as integers, the rest as double
  std::string oversized_;       // the place of the first integer that int64 cannot hold
  std::string rounded_;         // and of the first that a double cannot
  detail::element_type integer_type_ = detail::element_of<std::int64_t>;
  bool has_negative_ = false;  // among the integers
  bool has_real_ = false;      // some value is not written as an integer
};

}  // namespace upsweep::cli
