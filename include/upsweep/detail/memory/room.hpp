// Working space for values of any type.
#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include <upsweep/detail/simd/memory.hpp>

namespace upsweep::detail {

/// Space for values that are assigned before they are read. It is inside the object if they fit
/// `Bytes`, and otherwise on the heap.
template <class T, std::size_t Bytes = 1, bool Plain = std::is_trivially_copyable_v<T>>
class room {
 public:
  /// `sample()` makes a T, for a type that must be constructed: it may have no default constructor.
  template <class Sample>
  room(std::size_t count, const Sample& sample) : values_(count, sample()) {}

  [[nodiscard]] T* data() { return values_.data(); }

 private:
  std::vector<T> values_;
};

template <class T, std::size_t Bytes>
class room<T, Bytes, true> {
 public:
  explicit room(std::size_t count)
      : bytes_(count * sizeof(T)),
        heap_(bytes_ > Bytes ? static_cast<T*>(simd::allocate(bytes_, alignof(T))) : nullptr) {}
  template <class Sample>
  room(std::size_t count, const Sample& /*sample*/) : room(count) {}
  room(const room&) = delete;
  ~room() {
    if (heap_ != nullptr) simd::deallocate(heap_, bytes_, alignof(T));
  }

  [[nodiscard]] T* data() { return heap_ != nullptr ? heap_ : reinterpret_cast<T*>(own_); }

 private:
  std::size_t bytes_;
  T* heap_;
  alignas(T) alignas(32) std::byte own_[Bytes];
};

/// A quarter of the stack that a call may use.
inline constexpr std::size_t stack_room = std::size_t{8} << 10;

}  // namespace upsweep::detail
