// The yardstick for memory speed: the fastest ways to copy bytes.
#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __AVX__
#include <immintrin.h>
#endif

#include <upsweep/detail/parallel/team.hpp>

#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

template <class Copy>
auto on_threads(const void* from, void* to, std::size_t bytes, int count, Copy copy) {
  return [=] {
    const std::size_t share = (bytes + count - 1) / count;
    parallel::for_ranges(threads(count), bytes, share, [&](std::size_t first, std::size_t last) {
      copy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, last - first);
    });
  };
}

#ifdef __AVX__
void stream_lines(char* to, const char* from, std::size_t bytes) {
  std::size_t i = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % 64);
  std::memcpy(to, from, i);
  for (; i + 64 <= bytes; i += 64) {
    __builtin_prefetch(from + i + 2048);
    for (const std::size_t at : {i, i + 32}) {
      _mm256_stream_si256(reinterpret_cast<__m256i*>(to + at),
                          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + at)));
    }
  }
  _mm_sfence();
  std::memcpy(to + i, from + i, bytes - i);
}
#endif

}  // namespace

void contest::add_copies(const void* from, void* to, std::size_t bytes, int threads) {
  add("copy, memcpy", on_threads(from, to, bytes, threads, std::memcpy));
#ifdef __AVX__
  add("copy, non-temporal", on_threads(from, to, bytes, threads, stream_lines));
#endif
}

}  // namespace upsweep::bench
