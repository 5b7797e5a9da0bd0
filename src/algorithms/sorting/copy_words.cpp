#include <cstdint>
#include <cstring>

#include <upsweep/detail/algorithms/compaction_steps.hpp>
#include <upsweep/detail/simd/copy.hpp>

namespace upsweep::detail {

void copy_words(const void* from, void* to, std::size_t words, std::size_t total_bytes) {
  // Twice the size at which a scan bypasses the cache, since only a part is kept.
  constexpr std::size_t least_bypassed = std::size_t{32} << 20;
  if (words == 0) return;
  if (total_bytes < least_bypassed) {
    std::memcpy(to, from, words * sizeof(std::uint32_t));
    return;
  }
  simd::copy_lines(to, from, words * sizeof(std::uint32_t), true);
  simd::finish_streaming();
}

}  // namespace upsweep::detail
