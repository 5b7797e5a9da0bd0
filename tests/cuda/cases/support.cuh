// What the cases share. They run both in emulation and on a device, so they use no test library:
// whoever includes them defines CUDA_CASE(Suite, Name), and a case fails by throwing.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <scan/reference.hpp>
#include <upsweep/cuda.cuh>

namespace upsweep::test {

inline constexpr std::size_t tile = order::tile_size;
inline constexpr std::size_t group = order::group_size;

/// The length of the longest ordinary case. The runner sets it to what it can afford.
inline std::size_t longest = 2 * group + tile + 37;

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

inline void require(bool condition, const std::string& what) {
  if (!condition) throw std::runtime_error(what);
}

/// Requires the same bits, NaN payloads aside.
template <class T>
void require_same(const std::vector<T>& actual, const std::vector<T>& expected,
                  const std::string& what) {
  require(actual.size() == expected.size(), what + ": the sizes differ");
  for (std::size_t i = 0; i < actual.size(); ++i) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are the point
    if (std::memcmp(static_cast<const void*>(&actual[i]), &expected[i], sizeof(T)) == 0) continue;
    if constexpr (std::is_floating_point_v<detail::widened_t<T>>) {
      using W = detail::widened_t<T>;
      if (std::isnan(W(actual[i])) && std::isnan(W(expected[i]))) continue;
    }
    require(false,
            what + ": wrong at " + std::to_string(i) + " of " + std::to_string(actual.size()));
  }
}

template <class Error = std::invalid_argument, class Call>
void require_error(const char* cause, Call call) {
  try {
    call();
  } catch (const Error& error) {
    return require(std::strstr(error.what(), cause) != nullptr, error.what());
  }
  require(false, std::string("no error for: ") + cause);
}

/// Integers over their whole range, or floats uniform between `low` and `high`.
template <class T>
std::vector<T> noise(std::size_t n, double low = -1, double high = 1) {
  std::mt19937_64 bits(n);
  std::vector<T> values(n);
  for (T& value : values) {
    if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53);
    } else {
      value = static_cast<T>(bits());
    }
  }
  return values;
}

/// Device memory, `shift` bytes past an aligned address, with a guard on either side.
class guarded_memory {
 public:
  guarded_memory(std::size_t bytes, std::size_t shift) : bytes_(bytes), front_(guard + shift) {
    cuda::check(cudaMalloc(&memory_, front_ + bytes + guard));
    cuda::check(cudaMemsetAsync(memory_, pattern, front_ + bytes + guard, nullptr));
  }
  guarded_memory(const guarded_memory&) = delete;
  guarded_memory& operator=(const guarded_memory&) = delete;
  ~guarded_memory() { cudaFree(memory_); }

  [[nodiscard]] char* data() const { return static_cast<char*>(memory_) + front_; }

  void check_guards() const {
    for (const char* side : {data() - guard, data() + bytes_}) {
      std::string seen(guard, 0);
      cuda::check(cudaMemcpy(seen.data(), side, guard, cudaMemcpyDeviceToHost));
      require(seen == std::string(guard, pattern), "memory outside an array was written");
    }
  }

 private:
  static constexpr std::size_t guard = 256;
  static constexpr char pattern = 0x5a;

  void* memory_ = nullptr;
  std::size_t bytes_;
  std::size_t front_;
};

template <class T>
class device_array {
 public:
  explicit device_array(std::size_t n, std::size_t shift = 0)
      : size_(n), memory_(n * sizeof(T), shift * alignof(T)) {}

  explicit device_array(const std::vector<T>& values, std::size_t shift = 0)
      : device_array(values.size(), shift) {
    cuda::check(cudaMemcpy(data(), values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.data()); }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(size_, *cuda::detail::maybe<T>());
    cuda::check(cudaMemcpy(values.data(), data(), size_ * sizeof(T), cudaMemcpyDeviceToHost));
    memory_.check_guards();
    return values;
  }

 private:
  std::size_t size_;
  guarded_memory memory_;
};

/// The inputs from `first` up to `last`: 12 bytes, with no default constructor.
struct interval {
  __host__ __device__ interval(std::uint32_t from, std::uint32_t to)
      : first(from), last(to), seal(~(from + to)) {}

  std::uint32_t first;
  std::uint32_t last;
  std::uint32_t seal;
};

inline std::vector<interval> unit_intervals(std::size_t n) {
  std::vector<interval> values;
  for (std::uint32_t i = 1; i <= n; ++i) values.emplace_back(i, i + 1);
  return values;
}

/// Joins neighbouring intervals, and reports any other operands, even if the result is dropped.
struct concatenate {
  int* misused;  // null on the host

  __host__ __device__ interval operator()(const interval& a, const interval& b) const {
    const bool real = a.seal == ~(a.first + a.last) && b.seal == ~(b.first + b.last);
    if (misused != nullptr && (!real || (a.last != b.first && a.first != 0))) *misused = 1;
    return {a.first, b.last};
  }
};

/// An init for `concatenate`, which may come before anything.
inline const interval prelude(0, 0);

/// Not even nearly associative, so equal results mean equal groupings.
struct scramble {
  __host__ __device__ std::uint32_t operator()(std::uint32_t a, std::uint32_t b) const {
    return (a ^ a >> 15) * 0x2c1b3c6dU + (b ^ b >> 13) * 0x297a2d39U;
  }
};

}  // namespace upsweep::test

template <>
struct upsweep::operator_traits<upsweep::test::scramble, std::uint32_t> {
  static constexpr bool exact = false;
};

namespace upsweep::test {

/// The plain loop where grouping cannot matter, and otherwise the scalar order.
template <class T, class Op>
std::vector<T> reference_scan(const std::vector<T>& x, Op op, std::optional<T> init = {}) {
  if constexpr (exact_on<Op, T> || std::same_as<T, interval>) {
    return plain_loop<T>(x, op, init);
  } else {
    return in_order(x, op, init);
  }
}

}  // namespace upsweep::test
