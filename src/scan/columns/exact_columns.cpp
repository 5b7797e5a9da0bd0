// The column kernels of the exact operators: the plain loop, with a column in each lane. It goes
// down a few rows of some neighbouring vectors with their totals in registers, and then on to the
// next.
#include "simd/targets.hpp"

#include <upsweep/detail/parallel/interrupt.hpp>

#include "scan/columns/job.hpp"

#include "simd/each_target.hpp"

#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Op on one column, where it has no vector form.
template <class Op, class T, std::size_t Lanes>
struct exact_lanes {
  using V = T;

  static HWY_INLINE V all(T value) { return value; }
  static HWY_INLINE V load(const T* from) { return *from; }
  static HWY_INLINE void store(V v, T* to) { *to = v; }
  static HWY_INLINE void store_past_cache(V v, T* to) { *to = v; }
  static HWY_INLINE V combine(V a, V b) { return Op{}(a, b); }
};

template <class Op, class T, std::size_t Lanes>
requires vectorises<Op, T>
struct exact_lanes<Op, T, Lanes> {
  using D = hn::CappedTag<T, Lanes>;
  using V = hn::Vec<D>;

  static HWY_INLINE V all(T value) { return hn::Set(D(), value); }
  static HWY_INLINE V load(const T* from) { return hn::LoadU(D(), from); }
  static HWY_INLINE void store(V v, T* to) { hn::StoreU(v, D(), to); }
  static HWY_INLINE void store_past_cache(V v, T* to) { stream(v, D(), to); }

  static HWY_INLINE V combine(V a, V b) {
    // x86's Min and Max give their second operand for a NaN or two zeros, so the two ways round
    // differ only there. Or keeps a NaN, and picks -0.0; less the difference, that is 0.0.
    if constexpr (HWY_ARCH_X86 && std::floating_point<T> && std::same_as<Op, minimum>) {
      return hn::Or(hn::Min(a, b), hn::Min(b, a));
    } else if constexpr (HWY_ARCH_X86 && std::floating_point<T> && std::same_as<Op, maximum>) {
      const V one_way = hn::Max(a, b);
      const V other_way = hn::Max(b, a);
      return hn::Sub(hn::Or(one_way, other_way), hn::Xor(one_way, other_way));
    } else {
      return vector_form<Op, T>::combine(a, b);
    }
  }
};

/// Some rows of a sheet.
template <class T>
struct row_run {
  const char* in;
  char* out;
  std::size_t count;
  const T* above;  // the outputs before them, or null at the top
  T* below;        // takes their last outputs, unless it is null
};

template <class Op, class T>
struct exact_scan {
  static constexpr std::size_t size = vectorises<Op, T> ? lanes<T> : 1;

  /// Goes down Count vectors of Lanes, which are `apart` from each other from `column` on. They may
  /// overlap, since a row is read before any of it is written.
  template <std::size_t Count, std::size_t Lanes>
  static HWY_INLINE void down(const column_job& job, const row_run<T>& rows, T start,
                              std::size_t column, std::size_t apart, std::ptrdiff_t ahead = 0) {
    using on = exact_lanes<Op, T, Lanes>;
    const std::ptrdiff_t in_step = job.in.step;
    const std::ptrdiff_t out_step = job.out.step;
    const char* in = rows.in + column * sizeof(T);
    char* out = rows.out + column * sizeof(T);
    typename on::V totals[Count];
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Count; ++k) {
      totals[k] =
          rows.above != nullptr ? on::load(rows.above + column + k * apart) : on::all(start);
    }
    for (std::size_t left = rows.count;; in += in_step, out += out_step) {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Count; ++k) {
        totals[k] = on::combine(totals[k], on::load(reinterpret_cast<const T*>(in) + k * apart));
      }
      if (HWY_UNLIKELY(ahead != 0)) {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < Count; ++k) {
          if (k % 2 == 0) prefetch_ahead(in + k * apart * sizeof(T), ahead);
          on::store_past_cache(totals[k], reinterpret_cast<T*>(out) + k * apart);
        }
      } else {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < Count; ++k) {
          on::store(totals[k], reinterpret_cast<T*>(out) + k * apart);
        }
      }
      if (--left == 0) break;
    }
    if (rows.below == nullptr) return;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Count; ++k) on::store(totals[k], rows.below + column + k * apart);
  }

  /// Takes `count` columns, at most twice Lanes, as the first Lanes and the last.
  template <std::size_t Lanes = size>
  static HWY_INLINE void down_ends(const column_job& job, const row_run<T>& rows, T start,
                                   std::size_t column, std::size_t count) {
    if constexpr (Lanes > 1) {
      if (count < Lanes) return down_ends<Lanes / 2>(job, rows, start, column, count);
    }
    down<2, Lanes>(job, rows, start, column, count - Lanes);
  }

  static HWY_NOINLINE void take_edge(const column_job& job, const row_run<T> rows, T start,
                                     std::size_t first, std::size_t last) {
    for (; first < last; first += 2 * size) {
      down_ends(job, rows, start, first, std::min(2 * size, last - first));
    }
  }

  static void run(column_job& job) {
    const T start = job.init[0] != nullptr ? *static_cast<const T*>(job.init[0])
                                           : operator_traits<Op, T>::identity();
    T* const state = static_cast<T*>(job.state);
    const std::size_t tail = job.width - (job.width - job.head) % (4 * size);
    const bool wide = job.width * sizeof(T) >= wide_row_bytes;
    const std::size_t most = job.length <= band_rows ? band_rows
                             : wide                  ? 2
                             : tail > 0              ? band_rows
                                                     : 4 * order::block_size;
    for (std::size_t sheet = 0; sheet < job.sheets; ++sheet) {
      for (std::size_t row = job.first; row < job.last; row += most) {
        if (HWY_UNLIKELY(row % order::tile_size + most >= order::tile_size)) {
          parallel::interruption_point();
        }
        const std::size_t count = std::min(most, job.last - row);
        const row_run<T> rows{job.in.row(sheet, row - job.first),
                              job.out.row(sheet, row - job.first), count, row > 0 ? state : nullptr,
                              row + count < job.length ? state : nullptr};
        if (job.head > 0) take_edge(job, rows, start, 0, job.head);
        const std::ptrdiff_t ahead = job.ahead;
        for (std::size_t column = job.head; column < tail; column += 4 * size) {
          down<4, size>(job, rows, start, column, size, ahead);
        }
        if (tail < job.width) take_edge(job, rows, start, tail, job.width);
      }
    }
  }
};

template <class Signature>
constexpr column_kernel exact_column_kernel{};
template <class Op, class T>
constexpr column_kernel exact_column_kernel<T(Op)>{exact_scan<Op, T>::run, sizeof(T)};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

template <class Op, class E>
const column_kernel* exact_columns() {
  if constexpr (detail::has_column_kernel<Op, E> && exact_on<Op, E>) {
    using signature = E(Op);
    return UPSWEEP_DISPATCH(exact_column_kernel<signature>);
  } else {
    return nullptr;
  }
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, E) template const column_kernel* exact_columns<Op, E>();
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)

}  // namespace upsweep::simd
#endif
