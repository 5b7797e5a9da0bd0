// Room for values that travel as bytes, and may have no default constructor.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace upsweep::detail {

class message_buffer {
 public:
  /// Room for `count` uninitialised values. It allocates only to grow, and then keeps no value.
  template <class T = std::byte>
  T* reserve(std::size_t count) {
    if (count * sizeof(T) > size_) grow(count * sizeof(T));
    return static_cast<T*>(data_.get());
  }

 private:
  // A page: enough for any element type, and a single copy between processes pins the fewest.
  static constexpr std::align_val_t alignment{4096};

  struct release {
    void operator()(void* data) const { ::operator delete(data, alignment); }
  };

  [[gnu::noinline]] void grow(std::size_t bytes) {
    *this = {};
    data_.reset(::operator new(bytes, alignment));
    size_ = bytes;
  }

  std::unique_ptr<void, release> data_;
  std::size_t size_ = 0;
};

}  // namespace upsweep::detail
