// Runs of a column's rows, one to each vector lane: transposed on the way in and on the way out.
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <utility>

#include <upsweep/detail/simd/prefetch.hpp>

#include "tables/windows/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::tables::windows::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using vector_tag = hn::CappedTag<double, most_lanes>;
using vector = hn::Vec<vector_tag>;
inline constexpr std::ptrdiff_t lane_count = hn::MaxLanes(vector_tag());

/// Asks for the memory that the lanes move next, while a loop computes. The processor would not: it
/// stops at each page, and sees no access while the loop runs.
struct upcoming {
  const void* first[lane_count];
  std::ptrdiff_t step;  // in bytes

  /// The lanes take turns.
  HWY_INLINE void prefetch(std::ptrdiff_t position) const {
    simd::prefetch_ahead(first[position & (lane_count - 1)], position * step);
  }
};

/// Position p of lane k is row `first + k * length + p`. Rows outside the column are missing. An
/// output belongs to the row `ahead` before its position, and is dropped if there is none.
class lane_rows {
 public:
  lane_rows(const job& work, std::ptrdiff_t first, std::ptrdiff_t length, std::ptrdiff_t ahead)
      : work_(work),
        size_(static_cast<std::ptrdiff_t>(work.x.size())),
        first_(first),
        length_(length),
        ahead_(ahead),
        buffers_(new double[lane_count * piece_rows]) {}

  /// to[p] = the lanes' values at position `at + p`, for p < n <= `piece_rows`.
  HWY_NOINLINE void load(std::ptrdiff_t at, std::ptrdiff_t n, vector* to) const {
    const double* from[lane_count];
    for (std::ptrdiff_t k = 0; k < lane_count; ++k) {
      from[k] = read(first_ + k * length_ + at, n, buffer(k));
    }
    std::ptrdiff_t p = 0;
#if HWY_TARGET != HWY_SCALAR
    for (; p + 2 <= n; p += 2) {
      const vector even = load_pairs(from, p), odd = load_pairs(from + 1, p);
      to[p] = hn::InterleaveLower(vector_tag(), even, odd);
      to[p + 1] = hn::InterleaveUpper(vector_tag(), even, odd);
    }
#endif
    for (; p < n; ++p) {
      double values[lane_count];
      for (std::ptrdiff_t k = 0; k < lane_count; ++k) values[k] = from[k][p];
      to[p] = hn::LoadU(vector_tag(), values);
    }
  }

  /// The reverse, into the result.
  HWY_NOINLINE void store(std::ptrdiff_t at, std::ptrdiff_t n, const vector* from) const {
    const auto row_of = [&](std::ptrdiff_t k) { return first_ + k * length_ + at - ahead_; };
    double* to[lane_count];
    for (std::ptrdiff_t k = 0; k < lane_count; ++k) {
      to[k] = row_of(k) >= 0 && row_of(k) + n <= size_ ? work_.y + row_of(k) : buffer(k);
    }
    std::ptrdiff_t p = 0;
#if HWY_TARGET != HWY_SCALAR
    for (; p + 2 <= n; p += 2) {
      const vector a = from[p], b = from[p + 1];
      store_pairs(hn::InterleaveLower(vector_tag(), a, b), to, p);
      store_pairs(hn::InterleaveUpper(vector_tag(), a, b), to + 1, p);
    }
#endif
    for (; p < n; ++p) {
      double values[lane_count];
      hn::StoreU(from[p], vector_tag(), values);
      for (std::ptrdiff_t k = 0; k < lane_count; ++k) to[k][p] = values[k];
    }
    for (std::ptrdiff_t k = 0; k < lane_count; ++k) {
      const auto [begin, end] = inside(row_of(k), n);
      if (begin == end) continue;
      const std::ptrdiff_t row = row_of(k) + begin;
      if (to[k] == buffer(k)) std::copy(to[k] + begin, to[k] + end, work_.y + row);
      work_.destination.mark_nans(row, end - begin);
    }
  }

  /// What load(at, ...) reads.
  [[nodiscard]] HWY_NOINLINE upcoming inputs(std::ptrdiff_t at) const {
    upcoming next{};
    for (std::ptrdiff_t k = 0; k < lane_count; ++k) {
      const detail::any_array values = work_.x.values_from(nearest(first_ + k * length_ + at));
      next.first[k] = values.data;
      next.step = values.step * values.type.size;
    }
    return next;
  }

  /// What store(at, ...) writes.
  [[nodiscard]] upcoming outputs(std::ptrdiff_t at) const {
    upcoming next{{}, sizeof(double)};
    for (std::ptrdiff_t k = 0; k < lane_count; ++k) {
      next.first[k] = work_.y + nearest(first_ + k * length_ + at - ahead_);
    }
    return next;
  }

 private:
  [[nodiscard]] double* buffer(std::ptrdiff_t lane) const { return &buffers_[lane * piece_rows]; }

  [[nodiscard]] std::ptrdiff_t nearest(std::ptrdiff_t row) const {
    return std::clamp<std::ptrdiff_t>(row, 0, size_ - 1);
  }

  /// Which of the n rows from `row` the column has.
  [[nodiscard]] std::pair<std::ptrdiff_t, std::ptrdiff_t> inside(std::ptrdiff_t row,
                                                                 std::ptrdiff_t n) const {
    return {std::clamp<std::ptrdiff_t>(-row, 0, n), std::clamp<std::ptrdiff_t>(size_ - row, 0, n)};
  }

  const double* read(std::ptrdiff_t row, std::ptrdiff_t n, double* room) const {
    const auto [begin, end] = inside(row, n);
    if (end - begin == n) return work_.read(row, n, room);
    std::fill_n(room, n, std::numeric_limits<double>::quiet_NaN());
    if (begin < end) {
      const double* const values = work_.read(row + begin, end - begin, room + begin);
      if (values != room + begin) std::copy_n(values, end - begin, room + begin);
    }
    return room;
  }

#if HWY_TARGET != HWY_SCALAR
  using pair_tag = hn::Full128<double>;

  /// Two values of the first lane, and of the third if there is one.
  template <class D = vector_tag>
  static HWY_INLINE hn::Vec<D> load_pairs(const double* const* from, std::ptrdiff_t p) {
    const auto lower = hn::LoadU(pair_tag(), from[0] + p);
    if constexpr (hn::MaxLanes(D()) == 2) {
      return lower;
    } else {
      return hn::Combine(D(), hn::LoadU(pair_tag(), from[2] + p), lower);
    }
  }

  template <class V>
  static HWY_INLINE void store_pairs(V v, double* const* to, std::ptrdiff_t p) {
    if constexpr (hn::MaxLanes(hn::DFromV<V>()) == 2) {
      hn::StoreU(v, pair_tag(), to[0] + p);
    } else {
      hn::StoreU(hn::LowerHalf(pair_tag(), v), pair_tag(), to[0] + p);
      hn::StoreU(hn::UpperHalf(pair_tag(), v), pair_tag(), to[2] + p);
    }
  }
#endif

  const job& work_;
  std::ptrdiff_t size_, first_, length_, ahead_;
  std::unique_ptr<double[]> buffers_;
};

}  // namespace upsweep::tables::windows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
