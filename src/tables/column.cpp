#include "tables/column.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>

namespace upsweep::tables {
namespace {

constexpr std::size_t stack_strip = 256;  // converted on the stack

bool bit_at(const std::uint8_t* bits, std::size_t i) { return (bits[i / 8] >> (i % 8) & 1) != 0; }

/// A bit for each of eight bytes, set unless it is 0. The product gathers the bytes' top bits.
std::uint8_t bits_of(const std::uint8_t* bytes) {
  constexpr std::uint64_t low = 0x7f7f7f7f7f7f7f7f;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return static_cast<std::uint8_t>(((((word & low) + low) | word) & ~low) * 0x0002040810204081 >>
                                   56);
}

/// Calls `f(i)` for each i in [0, n) whose bit `first + i` is clear.
template <class F>
void for_each_clear_bit(const std::uint8_t* bits, std::size_t first, std::size_t n, const F& f) {
  static_assert(std::endian::native == std::endian::little);
  std::size_t i = 0;
  for (; i < n && (first + i) % 8 != 0; ++i) {
    if (!bit_at(bits, first + i)) f(i);
  }
  for (; i + 64 <= n; i += 64) {
    std::uint64_t word = 0;
    std::memcpy(&word, bits + (first + i) / 8, sizeof word);
    for (word = ~word; word != 0; word &= word - 1) f(i + std::countr_zero(word));
  }
  for (; i < n; ++i) {
    if (!bit_at(bits, first + i)) f(i);
  }
}

/// Calls `f(i)` for each i in [0, n) whose row `first + i` is missing.
template <class F>
void for_each_gap(const chunk& rows, std::size_t first, std::size_t n, const F& f) {
  const gaps& missing = rows.missing;
  if (missing.validity != nullptr) {
    for_each_clear_bit(missing.validity, missing.first_bit + first, n, f);
  }
  if (missing.mask != nullptr) {
    const std::uint8_t* const mask = missing.mask + first;
    std::size_t i = 0;
    for (; i + 64 <= n; i += 64) {
      std::uint64_t word = 0;
      for (std::size_t k = 0; k < 64; k += 8) word |= std::uint64_t{bits_of(mask + i + k)} << k;
      for (; word != 0; word &= word - 1) f(i + std::countr_zero(word));
    }
    for (; i < n; ++i) {
      if (mask[i] != 0) f(i);
    }
  }
  if (missing.least_is_missing) {
    const auto* const values = static_cast<const std::int64_t*>(rows.values.address(first));
    const std::ptrdiff_t step = rows.values.step;
    for (std::size_t i = 0; i < n; ++i) {
      if (values[static_cast<std::ptrdiff_t>(i) * step] == std::numeric_limits<std::int64_t>::min())
        f(i);
    }
  }
}

void load_values(const chunk& rows, std::size_t first, std::size_t n, std::int64_t* to) {
  if (!rows.packed) return rows.values.load(first, n, to);
  const auto* const bits = static_cast<const std::uint8_t*>(rows.values.data);
  for (std::size_t i = 0; i < n; ++i)
    to[i] = bit_at(bits, rows.missing.first_bit + first + i) ? 1 : 0;
}

void load_values(const chunk& rows, std::size_t first, std::size_t n, double* to) {
  if (rows.values.type.kind == 'f') return rows.values.load(first, n, to);
  const bool is_unsigned = rows.values.type == detail::element_of<std::uint64_t>;
  std::int64_t whole[stack_strip];
  for (std::size_t at = 0; at < n; at += stack_strip) {
    const std::size_t count = std::min(stack_strip, n - at);
    load_values(rows, first + at, count, whole);
    if (is_unsigned) {
      std::copy_n(reinterpret_cast<const std::uint64_t*>(whole), count, to + at);
    } else {
      std::copy_n(whole, count, to + at);
    }
  }
}

/// The chunk's own values from `first`, or null unless they are dense and of T.
template <class T>
const T* dense_values(const chunk& rows, std::size_t first) {
  const T* const own = rows.values.as<T>();
  return own != nullptr && rows.values.step == 1 ? own + first : nullptr;
}

/// Of the bits from `first`, clears bit i of n where `is_missing(i)`. Where a byte is all theirs,
/// it becomes `byte_at(i)`. The two at the ends may also hold the rows of another thread.
template <class IsMissing, class ByteAt>
void clear_bits(std::uint8_t* bits, std::size_t first, std::size_t n, const IsMissing& is_missing,
                const ByteAt& byte_at) {
  const auto one_by_one = [&](std::size_t from, std::size_t to) {
    for (std::size_t i = from; i < to; ++i) {
      const auto others = static_cast<std::uint8_t>(~(1U << (first + i) % 8));
      if (is_missing(i))
        std::atomic_ref(bits[(first + i) / 8]).fetch_and(others, std::memory_order_relaxed);
    }
  };
  std::size_t i = std::min(n, (8 - first % 8) % 8);
  one_by_one(0, i);
  for (; i + 8 <= n; i += 8) bits[(first + i) / 8] = byte_at(i);
  one_by_one(i, n);
}

void clear_nans(const double* values, std::size_t first, std::size_t n, std::uint8_t* bits) {
  const auto byte_at = [values](std::size_t i) -> std::uint8_t {
    const double* const v = values + i;
    const auto either = [v](int k) { return std::isunordered(v[k], v[k + 1]); };
    if (!either(0) && !either(2) && !either(4) && !either(6)) return 0xff;
    unsigned byte = 0;
#pragma GCC unroll 8
    for (int k = 0; k < 8; ++k) byte |= (std::isnan(v[k]) ? 0U : 1U) << k;
    return static_cast<std::uint8_t>(byte);
  };
  clear_bits(
      bits, first, n, [values](std::size_t i) { return std::isnan(values[i]); }, byte_at);
}

void require_fit(detail::element_type type, const std::int64_t* values, std::size_t n,
                 const std::uint8_t* present) {
  const int bits = 8 * type.size;
  const std::uint64_t bias = type.kind == 'i' ? std::uint64_t{1} << (bits - 1) : 0;
  const auto excess = [&](std::size_t i) {
    return (static_cast<std::uint64_t>(values[i]) + bias) >> bits;
  };
  for (std::size_t i = 0; i < n; ++i) {
    if (excess(i) != 0 && (present == nullptr || present[i] != 0)) {
      throw std::overflow_error("a result does not fit " + std::string(type.name()));
    }
  }
}

}  // namespace

void column::append(const chunk& next) {
  if (next.size == 0) return;
  chunks_.push_back(next);
  ends_.push_back(size() + next.size);
  has_gaps_ = has_gaps_ || next.missing.any();
}

detail::any_array column::values_from(std::size_t row) const {
  const auto k = static_cast<std::size_t>(std::ranges::upper_bound(ends_, row) - ends_.begin());
  if (k == chunks_.size() || chunks_[k].packed) return {};
  const detail::any_array& values = chunks_[k].values;
  return {values.address(chunks_[k].size - (ends_[k] - row)), values.type, values.step};
}

const double* column::read(std::size_t first, std::size_t n, double* buffer) const {
  const double* values = buffer;
  for_each_run(
      ends_, first, n, [&](std::size_t k, std::size_t at, std::size_t count, std::size_t done) {
        const chunk& rows = chunks_[k];
        const auto* const own = dense_values<double>(rows, at);
        if (own != nullptr && count == n && !rows.missing.any()) {
          values = own;
          return;
        }
        double* const to = buffer + done;
        load_values(rows, at, count, to);
        for_each_gap(rows, at, count,
                     [to](std::size_t i) { to[i] = std::numeric_limits<double>::quiet_NaN(); });
      });
  return values;
}

const std::int64_t* column::read(std::size_t first, std::size_t n, std::int64_t* buffer,
                                 std::uint8_t* present) const {
  const std::int64_t* values = buffer;
  if (present != nullptr) std::fill_n(present, n, 1);
  for_each_run(
      ends_, first, n, [&](std::size_t k, std::size_t at, std::size_t count, std::size_t done) {
        const chunk& rows = chunks_[k];
        const auto* const own = dense_values<std::int64_t>(rows, at);
        if (own != nullptr && count == n) {
          values = own;
        } else {
          load_values(rows, at, count, buffer + done);
        }
        if (present == nullptr) return;
        for_each_gap(rows, at, count, [flags = present + done](std::size_t i) { flags[i] = 0; });
      });
  return values;
}

void result::write(std::size_t first, std::size_t n, const double* from) const {
  if (from != values.address(first)) values.store(first, n, from);
}

void result::write(std::size_t first, std::size_t n, const std::int64_t* from,
                   const std::uint8_t* present) const {
  if (values.type.kind == 'b') {
    std::copy_n(from, n, static_cast<bool*>(values.address(first)));
  } else if (from != values.address(first)) {
    if (values.type.size < sizeof *from) require_fit(values.type, from, n, present);
    values.store(first, n, from);
  }
  if (present == nullptr || validity == nullptr) return;
  clear_bits(
      validity, first, n, [present](std::size_t i) { return present[i] == 0; },
      [present](std::size_t i) { return bits_of(present + i); });
}

void result::mark_nans(std::size_t first, std::size_t n) const {
  if (validity == nullptr || values.type.kind != 'f') return;
  if (const auto* const own = values.as<double>())
    return clear_nans(own + first, first, n, validity);
  double widened[stack_strip];
  for (std::size_t at = first; at < first + n; at += stack_strip) {
    const std::size_t count = std::min(stack_strip, first + n - at);
    values.load(at, count, widened);
    clear_nans(widened, at, count, validity);
  }
}

}  // namespace upsweep::tables
