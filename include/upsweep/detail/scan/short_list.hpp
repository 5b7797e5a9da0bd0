// Lists with a value for each dimension of an array.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

namespace upsweep::detail {

/// A parameter that takes braces or any contiguous range, and borrows it for the call.
template <class T>
struct borrowed_list : std::span<const T> {
  borrowed_list(std::initializer_list<T> list) : std::span<const T>(list.begin(), list.size()) {}
  template <std::convertible_to<std::span<const T>> Range>
  borrowed_list(const Range& range) : std::span<const T>(range) {}
};

/// A list of fixed length, which needs no heap if it is short.
template <class T>
class short_list {
 public:
  /// The values are left unset.
  explicit short_list(std::size_t size) : size_(size), data_(size > room ? new T[size] : own_) {}
  short_list(const short_list& other) : short_list(other.size_) {
    std::copy_n(other.data_, size_, data_);
  }
  short_list& operator=(const short_list& other) {
    if (this == &other) return *this;
    T* const fresh = other.size_ > room ? new T[other.size_] : own_;
    release();
    size_ = other.size_;
    data_ = fresh;
    std::copy_n(other.data_, size_, data_);
    return *this;
  }
  ~short_list() { release(); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  [[nodiscard]] const T& front() const { return data_[0]; }
  [[nodiscard]] const T& back() const { return data_[size_ - 1]; }
  const T& operator[](std::size_t k) const { return data_[k]; }
  T& operator[](std::size_t k) { return data_[k]; }

  operator std::vector<T>() const { return {begin(), end()}; }

  // A loop, since std::equal would call memcmp.
  friend bool operator==(const short_list& a, const short_list& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t k = 0; k < a.size_; ++k) {
      if (a[k] != b[k]) return false;
    }
    return true;
  }
  friend bool operator==(const short_list& a, const std::vector<T>& b) {
    return std::ranges::equal(a, b);
  }

 private:
  static constexpr std::size_t room = 6;  // few arrays have more dimensions

  void release() {
    if (size_ > room) delete[] data_;
  }

  std::size_t size_;
  T* data_;
  T own_[room];
};

}  // namespace upsweep::detail
