// Room for values that travel as bytes, and may have no default constructor.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace upsweep::detail {

class message_buffer {
 public:
  /// Room for `count` uninitialised values. It allocates only to grow, and then keeps no value.
  template <class T = std::byte>
  T* reserve(std::size_t count) {
    if (count * sizeof(T) > size_) grow(count * sizeof(T));
    return static_cast<T*>(start());
  }

 private:
  // A page: enough for any element type, and a single copy between processes pins the fewest.
  static constexpr std::size_t alignment = 4096;

  struct release {
    void operator()(void* data) const { ::operator delete(data); }
  };

  [[nodiscard]] void* start() const {
    const auto address = reinterpret_cast<std::uintptr_t>(data_.get());
    return static_cast<std::byte*>(data_.get()) + -address % alignment;
  }

  // Aligned here, since glibc never reuses a long aligned block for the next of its length: it maps
  // new pages each time, whose faults cost more than sending them.
  [[gnu::noinline]] void grow(std::size_t bytes) {
    *this = {};
    data_.reset(::operator new(std::max(bytes, bytes + alignment)));  // the sum may wrap
    size_ = bytes;
  }

  std::unique_ptr<void, release> data_;
  std::size_t size_ = 0;
};

}  // namespace upsweep::detail
