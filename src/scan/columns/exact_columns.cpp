// The column kernels of the exact operators: the plain loop, with a column in each lane. It takes
// wide rows in turn. Otherwise it goes across the body of a sheet in bands, and down its edges with
// their totals in registers.
#include "simd/targets.hpp"

#include <upsweep/detail/parallel/interrupt.hpp>

#include "scan/columns/job.hpp"

#include "simd/each_target.hpp"

#include "simd/operators-inl.hpp"
#include "simd/pinned-inl.hpp"
#include "simd/wide_row-inl.hpp"

#include "scan/columns/across-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Highway has no product of 64-bit lanes. One from halves suits columns, which hide its latency.
template <class Op, class T>
concept multiplies_by_halves = HWY_TARGET != HWY_SCALAR&& std::same_as<Op, multiplies> &&
                               sizeof(T) == 8;

/// Op on one column, where it has no vector form.
template <class Op, class T, std::size_t Lanes>
struct exact_lanes {
  using V = T;
  using values = V;
  static constexpr std::size_t size = 1;

  static HWY_INLINE V all(T value) { return value; }
  static HWY_INLINE V load(const T* from) { return *from; }
  static HWY_INLINE void store(V v, T* to) { *to = v; }
  static HWY_INLINE void store_past_cache(V v, T* to) { *to = v; }
  static HWY_INLINE V combine(V a, V b) { return Op{}(a, b); }
};

template <class Op, class T, std::size_t Lanes>
requires(vectorises<Op, T> ||
         (multiplies_by_halves<Op, T> && Lanes > 1)) struct exact_lanes<Op, T, Lanes> {
  using D = hn::CappedTag<T, Lanes>;
  using V = hn::Vec<D>;
  using values = V;
  static constexpr std::size_t size = Lanes;

  static HWY_INLINE V all(T value) { return hn::Set(D(), value); }
  static HWY_INLINE V load(const T* from) {
    // The extremes of floats use each operand twice, and GCC would load it twice.
    if constexpr (std::floating_point<T>) return pinned(hn::LoadU(D(), from));
    return hn::LoadU(D(), from);
  }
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
      if constexpr (HWY_TARGET == HWY_AVX3) {  // where any logic on three vectors is one step
        const hn::RebindToUnsigned<D> bits;
        const auto one = hn::BitCast(bits, one_way), other = hn::BitCast(bits, other_way);
        const auto signless = hn::Set(bits, hwy::LimitsMax<hwy::MakeSigned<T>>());
        return hn::BitCast(D(), hn::Or(hn::And(one, other), hn::And(hn::Or(one, other), signless)));
      }
      return hn::Sub(hn::Or(one_way, other_way), hn::Xor(one_way, other_way));
    } else if constexpr (multiplies_by_halves<Op, T>) {
      const auto low_product = [](V x, V y) UPSWEEP_INLINE_LAMBDA {
        const hn::Repartition<std::uint32_t, D> halves;
        return hn::MulEven(hn::BitCast(halves, x), hn::BitCast(halves, y));
      };
      const V crossed =
          hn::Add(low_product(hn::ShiftRight<32>(a), b), low_product(a, hn::ShiftRight<32>(b)));
      return hn::Add(low_product(a, b), hn::ShiftLeft<32>(crossed));
    } else {
      return vector_form<Op, T>::combine(a, b);
    }
  }
};

template <class Op, class T>
struct exact_scan {
  static constexpr std::size_t size =
      vectorises<Op, T> || multiplies_by_halves<Op, T> ? lanes<T, widest_bytes> : 1;
  using whole = exact_lanes<Op, T, size>;

  /// What comes before the first row.
  static HWY_INLINE T start(const column_job& job) {
    return job.init[0] != nullptr ? *static_cast<const T*>(job.init[0])
                                  : operator_traits<Op, T>::identity();
  }

  /// Rows [row, end) of the body, two at a time.
  static HWY_INLINE void across(const column_job& job, std::size_t sheet, std::size_t row,
                                std::size_t end, std::size_t body) {
    // The row above is read back from the output, unless it was streamed or is another job's.
    const bool uses_state = job.ahead != 0 || job.last - job.first < job.length;
    T* const state = static_cast<T*>(job.state) + job.head;
    const auto first = whole::all(start(job));
    for (band<T> rows(job, sheet, row, job.head);; rows.move_down(2)) {
      T* above = row == 0 || uses_state ? state : reinterpret_cast<T*>(rows.out - rows.out_step);
      const auto scan = [&](auto& patch) UPSWEEP_INLINE_LAMBDA {
        typename whole::V totals[] = {first, first, first, first};
        if (row > 0) {
#pragma GCC unroll 4
          for (std::size_t k = 0; k < 4; ++k) totals[k] = whole::load(above + k * size);
        }
#pragma GCC unroll 4
        for (std::size_t k = 0; k < 4; ++k) {
          patch[k][0] = whole::combine(totals[k], patch[k][0]);
          patch[k][1] = whole::combine(patch[k][0], patch[k][1]);
        }
        if (HWY_UNLIKELY(uses_state)) {
#pragma GCC unroll 4
          for (std::size_t k = 0; k < 4; ++k) whole::store(patch[k][1], above + k * size);
        }
        above += 4 * size;
        return true;
      };
      take_across<4, 2, whole>(rows, body / (4 * size), job.ahead, scan);
      if ((row += 2) >= end) break;
    }
  }

  /// One wide row. `above(j)` gives the outputs before.
  template <class Above>
  static HWY_INLINE void along(const T* in, T* out, std::size_t width, const Above& above) {
    write_row<size>(
        out, width,
        [&](std::size_t j)
            UPSWEEP_INLINE_LAMBDA { return whole::combine(above(j), whole::load(in + j)); },
        [](auto v, T* to) UPSWEEP_INLINE_LAMBDA { whole::store(v, to); });
  }

  /// A whole sheet of wide rows.
  static HWY_NOINLINE void take_in_turn(const column_job& job, std::size_t sheet) {
    band<T> rows(job, sheet, 0, 0);
    const std::size_t width = job.width;
    const auto first = whole::all(start(job));
    along(rows.input(), rows.output(0), width,
          [&](std::size_t) UPSWEEP_INLINE_LAMBDA { return first; });
    while (rows.count > 1) {
      const T* const above = rows.output(0);
      rows.move_down(1);
      along(rows.input(), rows.output(0), width,
            [&](std::size_t j) UPSWEEP_INLINE_LAMBDA { return whole::load(above + j); });
      if (HWY_UNLIKELY(rows.count % order::tile_size == 0)) parallel::interruption_point();
    }
  }

  /// Goes down `count` columns, at most twice Lanes, as the first Lanes and the last. They may
  /// overlap, since a row is read before any of it is written.
  template <std::size_t Lanes = size>
  static HWY_INLINE void down(band<T> rows, std::size_t count, const T* above, T first, T* below) {
    if constexpr (Lanes > 1) {
      if (count <= Lanes) return down<Lanes / 2>(rows, count, above, first, below);
    }
    using on = exact_lanes<Op, T, Lanes>;
    const std::size_t second = count - Lanes;
    auto left = above != nullptr ? on::load(above) : on::all(first);
    auto right = above != nullptr ? on::load(above + second) : left;
    for (;; rows.move_down(1)) {
      left = on::combine(left, on::load(rows.input()));
      right = on::combine(right, on::load(rows.input() + second));
      on::store(left, rows.output(0));
      on::store(right, rows.output(0) + second);
      if (rows.count == 1) break;
    }
    if (below == nullptr) return;
    on::store(left, below);
    on::store(right, below + second);
  }

  static HWY_NOINLINE void take_edge(const column_job& job, std::size_t sheet, std::size_t row,
                                     std::size_t end, std::size_t column, std::size_t last) {
    band<T> rows(job, sheet, row, column);
    rows.count = end - row;
    // Too few columns to hide a product by halves go two at a time, as scalars.
    const std::size_t most = multiplies_by_halves<Op, T> && last - column <= 6 ? 2 : 2 * size;
    for (; column < last; column += most, rows.move_right(most)) {
      T* const totals = static_cast<T*>(job.state);  // null for a small sheet
      down(rows, std::min(most, last - column), row > 0 ? totals + column : nullptr, start(job),
           end < job.length ? totals + column : nullptr);
    }
  }

  static std::size_t run_small(const column_job& job) {
    for (std::size_t sheet = 0; sheet < job.sheets; ++sheet) {
      job.width * sizeof(T) < wide_row_bytes ? take_edge(job, sheet, 0, job.length, 0, job.width)
                                             : take_in_turn(job, sheet);
    }
    return job.sheets;
  }

  static void run(column_job& job) {
    const bool whole_sheets = job.length > 0 && job.last - job.first == job.length;
    if (whole_sheets && job.ahead == 0 && job.width * sizeof(T) >= wide_row_bytes) {
      for (std::size_t sheet = 0; sheet < job.sheets; ++sheet) take_in_turn(job, sheet);
      return;
    }
    const std::size_t body = (job.width - job.head) / (4 * size) * (4 * size);
    const std::size_t span_mask = span_rows(body * sizeof(T)) - 1;
    for (std::size_t sheet = 0; sheet < job.sheets; ++sheet) {
      for (std::size_t row = job.first, end = 0; row < job.last; row = end) {
        end = std::min((row | span_mask) + 1, job.last);
        if (HWY_UNLIKELY(job.prefetches)) prefetch_span<T>(job, sheet, end, end - row);
        if (body > 0) across(job, sheet, row, end, body);
        if (job.head > 0) take_edge(job, sheet, row, end, 0, job.head);
        if (job.head + body < job.width)
          take_edge(job, sheet, row, end, job.head + body, job.width);
        if (HWY_UNLIKELY(end % order::tile_size == 0)) parallel::interruption_point();
      }
    }
  }
};

template <class Signature>
constexpr column_kernel exact_column_kernel{};
template <class Op, class T>
constexpr column_kernel exact_column_kernel<T(Op)>{exact_scan<Op, T>::run,
                                                   exact_scan<Op, T>::run_small, sizeof(T)};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

template <class Op, class E>
const column_kernel* exact_columns() {
  if constexpr (detail::has_kernel<Op, E> && exact_on<Op, E>) {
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
