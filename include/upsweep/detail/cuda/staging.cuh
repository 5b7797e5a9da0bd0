// How a tile of an array reaches the threads.
//
// A thread scans 16 neighbouring elements, but memory is fastest when neighbouring threads touch
// neighbouring addresses. So each warp moves its 512 elements through shared memory, 16 bytes to a
// thread at a time. The tile waits there during look-back, which keeps registers few and resident
// blocks many. Elements that are large or oddly sized are read and written where they lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <upsweep/detail/cuda/forms.cuh>
#include <upsweep/detail/cuda/warps.cuh>

namespace upsweep::cuda::detail {

inline constexpr unsigned chunk_bytes = 16;  // the widest access

template <class T>
inline constexpr bool staged = sizeof(T) < chunk_bytes&& chunk_bytes % sizeof(T) == 0;

/// The elements that one access to shared memory can carry.
template <class T>
inline constexpr unsigned widest = staged<T> ? chunk_bytes / sizeof(T) : 1;

/// N neighbouring elements, moved by one access.
template <class T, unsigned N>
using pack = cells<T, N, (N > 1 ? N * sizeof(T) : alignof(T))>;

using chunk = pack<std::uint32_t, chunk_bytes / 4>;

/// A block of a segment may start at the last element of a tile's buffer, and end this far in.
inline constexpr unsigned tile_reach = tile_size + block_size - 1;

/// A tile in shared memory, scanned `Run` elements to a thread.
///
/// A 128-byte row spans the banks once. Its eight chunks are permuted by the number of the row, or
/// of the run where that is longer. The eight threads that share a cycle then meet eight different
/// chunks, whether they take neighbouring ones or one from each of their own runs.
template <class T, unsigned Run = block_size>
struct alignas(128) tile_buffer {
  static constexpr unsigned period = Run * sizeof(T) > 128 ? Run * sizeof(T) : 128;

  unsigned char bytes[tile_size * sizeof(T) + 128];  // a row more, up to tile_reach

  template <class As>
  UPSWEEP_DEVICE As& at(unsigned i) {
    const unsigned byte = i * unsigned{sizeof(T)};
    return *reinterpret_cast<As*>(bytes + (byte ^ (byte / period % 8 * chunk_bytes)));
  }
};

template <class T>
using buffer_for = std::conditional_t<staged<T>, tile_buffer<T>, no_buffer>;

/// Elements i to i + N - 1 of the tile that starts at `tile`. N divides i.
template <unsigned N, class T>
UPSWEEP_DEVICE auto& elements(buffer_for<std::remove_const_t<T>>& buffer, T* tile, unsigned i) {
  using Pack = pack<std::remove_const_t<T>, N>;
  if constexpr (staged<T>) {
    return buffer.template at<Pack>(i);
  } else {
    return *reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Pack, Pack>*>(tile + i);
  }
}

/// Shares out the warp's part of the elements from `begin` < 16 up to `end`: by chunks where it is
/// whole and aligned, and otherwise by elements. Either way, neighbouring lanes get neighbouring
/// addresses. The first warp also takes what lies past the tile.
template <unsigned Threads, class T, class ByChunk, class ByElement>
UPSWEEP_DEVICE void deal(const T* tile, unsigned begin, unsigned end, ByChunk by_chunk,
                         ByElement by_element) {
  constexpr unsigned warp_elements = tile_size / (Threads / warp_size);
  const unsigned lane = threadIdx.x % warp_size;
  const unsigned first = threadIdx.x / warp_size * warp_elements;
  if (begin <= first && first + warp_elements <= end &&
      reinterpret_cast<std::uintptr_t>(tile) % chunk_bytes == 0) {
    constexpr unsigned rounds = warp_elements / warp_size / widest<T>;
    UPSWEEP_UNROLL(8)
    for (unsigned k = 0; k < rounds; ++k) by_chunk(first + (k * warp_size + lane) * widest<T>);
  } else {
    UPSWEEP_UNROLL(4)
    for (unsigned i = first + lane; i < least(end, first + warp_elements); i += warp_size) {
      if (i >= begin) by_element(i);
    }
  }
  if (tile_size + threadIdx.x < end) by_element(tile_size + threadIdx.x);
}

/// Starts to bring in the warp's part. It is there after finish_copies() and a barrier.
template <unsigned Threads, class Buffer, class T>
UPSWEEP_DEVICE void start_load(Buffer& buffer, const T* tile, unsigned count) {
  if constexpr (staged<T>) {
    detail::deal<Threads>(
        tile, 0, count,
        [&](unsigned i) { start_copy<chunk_bytes>(&buffer.template at<chunk>(i), tile + i); },
        [&](unsigned i) {
          if constexpr (sizeof(T) >= 4 && std::alignment_of_v<T> == sizeof(T)) {
            start_copy<sizeof(T)>(&buffer.template at<T>(i), tile + i);
          } else {
            buffer.template at<T>(i) = tile[i];
          }
        });
  }
}

/// Writes out the warp's part, after a barrier.
template <unsigned Threads, class Buffer, class T>
UPSWEEP_DEVICE void store(Buffer& buffer, T* tile, unsigned begin, unsigned end) {
  if constexpr (staged<T>) {
    detail::deal<Threads>(
        tile, begin, end,
        [&](unsigned i) { *reinterpret_cast<chunk*>(tile + i) = buffer.template at<chunk>(i); },
        [&](unsigned i) { tile[i] = buffer.template at<T>(i); });
  }
}

/// The arrays of a scan, which Op lifts from and lowers to. If it `Reduces`, `out` takes the last
/// output alone. Positions count from the tile that from() has moved to.
template <class In, class Out, class Op = plus, bool Reduces = false>
struct scan_arrays {
  using input = In;
  using output = Out;
  using op = Op;
  static constexpr bool reduces = Reduces;
  static constexpr bool one_buffer = Reduces || std::same_as<In, Out>;
  static constexpr unsigned width = one_buffer ? widest<In> : least(widest<In>, widest<Out>);

  struct buffers {
    buffer_for<In> in;
    std::conditional_t<one_buffer, no_buffer, buffer_for<Out>> out;

    UPSWEEP_DEVICE auto& for_output() {
      if constexpr (one_buffer) {
        return in;
      } else {
        return out;
      }
    }
  };

  const In* in;
  Out* out;

  UPSWEEP_DEVICE scan_arrays from(std::uint64_t start) const {
    return {in + start, Reduces ? out : out + start};
  }
};

}  // namespace upsweep::cuda::detail
