// Connects any ranges to the recurrences in the compiled library, which are out of reach of the
// caller's compiler flags.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <ranges>
#include <type_traits>

#include <upsweep/algorithms/recurrence_types.hpp>
#include <upsweep/detail/elements/any_array.hpp>
#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/parallel/threads.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep::detail::recurrence {

/// Element i is data[i * step], so a step of 0 is a constant; without `data`, it comes from
/// `read(first, count, to)`. Doubles that `read` takes from floats[i * step] may say so, for speed.
template <class T>
struct input {
  const T* data = nullptr;
  std::ptrdiff_t step = 1;
  function_ref<void(std::size_t, std::size_t, T*)> read = {};
  const float* floats = nullptr;
};

/// Likewise, with `write(first, count, from)`. With neither, outputs are dropped.
template <class T>
struct output {
  T* data = nullptr;
  std::ptrdiff_t step = 1;
  function_ref<void(std::size_t, std::size_t, const T*)> write = {};
  bool in_place = false;  // whether writing an element may change the same one of an input
  float* floats = nullptr;
};

/// y[i] = a[i] * y[i-1] + b[i], for i in [0, size).
template <class T>
struct problem {
  input<T> a;
  input<T> b;
  output<T> y;
  std::size_t size;
  T initial;
};

/// Writes the outputs. Where they are dropped, returns the last, or `initial` if there is none.
template <class T>
T solve(threads limit, const problem<T>& task);

/// The type in which T is computed. Wrapping arithmetic is blind to sign, and to higher bits.
template <class T>
using lane_t = std::conditional_t<std::integral<T>, std::uint64_t, T>;

/// 1 or -1 if the iterator walks through an array of T, otherwise 0.
template <class T, class It>
constexpr std::ptrdiff_t direction() {
  if constexpr (is_reverse_iterator<It>) {
    return -direction<T, typename It::iterator_type>();
  } else {
    return std::contiguous_iterator<It> && std::same_as<std::iter_value_t<It>, T> ? 1 : 0;
  }
}

/// direction() in an array of floats that is computed in double, which vector kernels convert.
template <class T, class It>
inline constexpr std::ptrdiff_t float_direction = std::same_as<T, double> ? direction<float, It>()
                                                                          : 0;

template <class T, class Value>
lane_t<T> to_lane(const Value& value) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, whose sign should extend
  return static_cast<lane_t<T>>(static_cast<T>(value));
}

/// Presents a range of `size` elements, or one number, as an input of T. The input borrows this.
template <class T, class Source>
class reader {
 public:
  reader(const Source& value, const char*, std::size_t) : value_(to_lane<T>(value)) {}
  operator input<lane_t<T>>() const { return {&value_, 0}; }

 private:
  lane_t<T> value_;
};

template <class T, input_array Source>
class reader<T, Source> {
 public:
  reader(Source& range, const char* name, std::size_t size)
      : first_(std::ranges::begin(range)), size_(std::ranges::size(range)) {
    if (size_ != size) refuse_size(name, size_, size);
  }

  operator input<lane_t<T>>() const {
    constexpr std::ptrdiff_t step = direction<lane_t<T>, iterator>();
    if constexpr (step != 0) {
      return {size_ > 0 ? std::addressof(*first_) : nullptr, step};
    } else if constexpr (constexpr auto narrow = float_direction<T, iterator>; narrow != 0) {
      return {nullptr, narrow, *this, size_ > 0 ? std::addressof(*first_) : nullptr};
    } else {
      return {nullptr, 1, *this};
    }
  }

  void operator()(std::size_t first, std::size_t count, lane_t<T>* to) const {
    iterator from = advanced(first_, first);
    if constexpr (constexpr auto step = float_direction<T, iterator>; step != 0) {
      any_array(std::addressof(*from), step).load(0, count, to);
    } else {
      for (std::size_t i = 0; i < count; ++i, ++from) to[i] = to_lane<T>(*from);
    }
  }

 private:
  using iterator = std::ranges::iterator_t<Source>;
  iterator first_;
  std::size_t size_;
};

/// Presents a range as an output of T. The output borrows this.
template <class T, class Sink>
class writer {
 public:
  /// Throws unless the range has `size` elements, and each input is apart from it or the same.
  template <class... Inputs>
  writer(Sink& range, std::size_t size, Inputs&... inputs)
      : first_(std::ranges::begin(range)), size_(std::ranges::size(range)) {
    if (size_ != size) refuse_size("the output", size_, size);
    (check_against(inputs, range), ...);
  }

  operator output<lane_t<T>>() const {
    constexpr std::ptrdiff_t step = direction<lane_t<T>, iterator>();
    if constexpr (step != 0) {
      return {size_ > 0 ? std::addressof(*first_) : nullptr, step, {}, in_place_};
    } else if constexpr (constexpr auto narrow = float_direction<T, iterator>; narrow != 0) {
      return {nullptr, narrow, *this, in_place_, size_ > 0 ? std::addressof(*first_) : nullptr};
    } else {
      return {nullptr, 1, *this, in_place_};
    }
  }

  void operator()(std::size_t first, std::size_t count, const lane_t<T>* from) const {
    iterator to = advanced(first_, first);
    if constexpr (constexpr auto step = float_direction<T, iterator>; step != 0) {
      any_array(std::addressof(*to), step).store(0, count, from);
    } else {
      for (std::size_t i = 0; i < count; ++i, ++to) {
        *to = static_cast<std::iter_value_t<iterator>>(static_cast<T>(from[i]));
      }
    }
  }

  [[nodiscard]] static threads allow(threads limit) { return writers_of<iterator>(limit); }

 private:
  using iterator = std::ranges::iterator_t<Sink>;

  template <class Source>
  void check_against([[maybe_unused]] Source& source, [[maybe_unused]] Sink& range) {
    if constexpr (input_array<Source>) {
      in_place_ |= check_same_start_or_apart(source, range) || !has_footprint<iterator> ||
                   !has_footprint<std::ranges::iterator_t<Source>>;
    }
  }

  iterator first_;
  std::size_t size_;
  bool in_place_ = false;
};

/// The last value of the recurrence from 0, rounded to Result.
template <supported Result, class A, class B>
Result last_value(threads limit, A& a, const char* name_of_a, B& b) {
  const auto solve_in = [&]<class T>(T) {
    const std::size_t n = std::ranges::size(b);
    const reader<T, A> from_a(a, name_of_a, n);
    const reader<T, B> from_b(b, "b", n);
    return static_cast<Result>(solve<lane_t<T>>(limit, {from_a, from_b, {}, n, {}}));
  };
  return recurrence::in_type_for<common_element_t<Result, A, B>>(solve_in, a);
}

}  // namespace upsweep::detail::recurrence
