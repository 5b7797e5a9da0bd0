// Any range as an array, for compiled code that takes only pointers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <type_traits>
#include <vector>

#include <upsweep/detail/elements/any_array.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep::detail {

template <class R, class T>
concept contiguous_array_of =
    std::ranges::contiguous_range<R> && std::same_as<std::ranges::range_value_t<R>, T>;

/// The memory of a contiguous range of T, or else a copy of the range.
template <class T>
class array_of {
 public:
  template <input_array R>
  explicit array_of(R& range) : size_(static_cast<std::size_t>(std::ranges::size(range))) {
    if constexpr (contiguous_array_of<R&, T>) {
      data_ = std::ranges::data(range);
    } else {
      copy_.reserve(size_);
      for (auto&& value : range) copy_.push_back(static_cast<T>(value));
      data_ = copy_.data();
    }
  }
  array_of(const array_of&) = delete;
  array_of& operator=(const array_of&) = delete;

  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::vector<T> copy_;
  const T* data_;
  std::size_t size_;
};

/// Indices of 32 or 64 bits.
struct index_array : any_array {
  std::size_t size = 0;

  template <integer I>
  static index_array over(const array_of<I>& indices) {
    static_assert(sizeof(I) == 4 || sizeof(I) == 8);
    return {indices.data(), indices.size()};
  }

  /// Index `i`, widened by its sign.
  [[nodiscard]] std::int64_t at(std::size_t i) const {
    if (type.size == 8) return static_cast<const std::int64_t*>(data)[i];
    if (type.kind == 'i') return static_cast<const std::int32_t*>(data)[i];
    return static_cast<const std::uint32_t*>(data)[i];
  }

  /// Index `i`, for a message.
  [[nodiscard]] std::string text(std::size_t i) const;

  /// Calls `f` with a pointer to the indices as unsigned ones.
  template <class F>
  auto visit(const F& f) const {
    return type.size == 8 ? f(static_cast<const std::uint64_t*>(data))
                          : f(static_cast<const std::uint32_t*>(data));
  }
};

/// Holds a range of integers as an index_array needs it.
template <class R, class I = std::ranges::range_value_t<R>>
using indices_of = array_of<std::conditional_t<sizeof(I) == 4 || sizeof(I) == 8, I, std::int64_t>>;

template <class R>
concept integer_array = input_array<R> && integer<std::ranges::range_value_t<R>>;

}  // namespace upsweep::detail
