// Uninitialised memory that is on the stack if it is small: allocating takes longer than a short
// sort.
#pragma once

#include <cstddef>
#include <optional>

#include <upsweep/detail/simd/memory.hpp>

namespace upsweep::sorting {

class workspace {
 public:
  explicit workspace(std::size_t bytes) {
    if (bytes > sizeof local_) data_ = heap_.emplace(bytes).data();
  }

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  alignas(std::max_align_t) std::byte local_[2048];
  std::optional<simd::scratch_buffer> heap_;
  std::byte* data_ = local_;
};

}  // namespace upsweep::sorting
