// How a vector holds neighbouring slices of any spacing, and walks down their rows.
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>
#include <bit>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

/// Where the elements of a row lie.
enum class spacing : std::uint8_t {
  whole,     // side by side, and they fill the vector; in an input they may be one value
  adjacent,  // the same, but they may be fewer
  apart,     // anywhere
};

/// A slice in each lane of D. Fewer slices fill it too: its two halves then overlap, and the lanes
/// that share a slice write the same outputs. So nothing is masked, and no gap is touched.
template <class D, spacing Spacing>
struct slice_lanes {
  using descriptor = D;
  using T = hn::TFromD<D>;
  using V = hn::Vec<D>;
  static constexpr std::ptrdiff_t half = hn::MaxLanes(D()) / 2;
  static constexpr bool may_be_full = Spacing != spacing::adjacent && hn::MaxLanes(D()) == lanes<T>;

  std::ptrdiff_t second = half;  // the slice with which the upper half starts

  HWY_INLINE V load(const T* from, std::ptrdiff_t across) const {
    if (HWY_UNLIKELY(across == 0)) return hn::Set(D(), *from);
    return gather(D(), base(from), across, second);
  }

  /// Gives each row of the slices at the start of `rows` to `steps.push(a, b)`, and writes what
  /// that returns, if anything.
  template <class Steps>
  HWY_INLINE void walk(const panel_rows<T>& rows, Steps& steps) const {
    const auto count = static_cast<std::ptrdiff_t>(rows.count);
    std::ptrdiff_t i = 0;
    if constexpr (Spacing == spacing::apart && may_be_full && half > 0) {
      i = walk_transposed(rows, steps);
    }
    for (; i < count; ++i) {
      const V a = load(rows.a + i * rows.step.in[of_a], rows.across.in[of_a]);
      const V b = load(rows.b + i * rows.step.in[of_b], rows.across.in[of_b]);
      if constexpr (Steps::writes) {
        scatter(D(), steps.push(a, b), base(rows.y + i * rows.step.out), rows.across.out, second);
      } else {
        steps.push(a, b);
      }
    }
  }

 private:
  // Bytes from slice to slice. Nearer ones are read almost in order, and farther ones each have
  // their own pages.
  static constexpr std::ptrdiff_t least_fetched = 256;
  static constexpr std::ptrdiff_t most_fetched = 2048;

  /// `at`, of whose origin the optimiser may know nothing. It would otherwise keep a running
  /// pointer for each lane of each array, and spill most of them.
  template <class Element>
  static HWY_INLINE Element* base(Element* at) {
    if constexpr (Spacing == spacing::apart) asm("" : "+r"(at));
    return at;
  }

  template <class Part>
  static constexpr bool in_one_piece = Spacing == spacing::whole || hn::MaxLanes(Part()) == 1 ||
                                       (Spacing == spacing::adjacent && !std::same_as<Part, D>);

  template <class Part>
  static HWY_INLINE hn::Vec<Part> gather(
      Part part, const T* from, [[maybe_unused]] std::ptrdiff_t across,
      [[maybe_unused]] std::ptrdiff_t upper = hn::MaxLanes(Part()) / 2) {
    if constexpr (in_one_piece<Part>) {
      return hn::LoadU(part, from);
    } else {
#if HWY_TARGET != HWY_SCALAR
      const hn::Half<Part> each;
      if constexpr (Spacing == spacing::adjacent) across = 1;
      return hn::Combine(part, gather(each, from + upper * across, across),
                         gather(each, from, across));
#endif
    }
  }

  template <class Part>
  static HWY_INLINE void scatter(Part part, hn::Vec<Part> values, T* to,
                                 [[maybe_unused]] std::ptrdiff_t across,
                                 [[maybe_unused]] std::ptrdiff_t upper = hn::MaxLanes(Part()) / 2) {
    if constexpr (in_one_piece<Part>) {
      hn::StoreU(values, part, to);
    } else {
#if HWY_TARGET != HWY_SCALAR
      const hn::Half<Part> each;
      if constexpr (Spacing == spacing::adjacent) across = 1;
      scatter(each, hn::LowerHalf(each, values), to, across);
      scatter(each, hn::UpperHalf(each, values), to + upper * across, across);
#endif
    }
  }

  /// If each slice is contiguous, in either direction, takes a few rows at a time. Returns how many
  /// it took.
  template <class Steps>
  HWY_INLINE std::ptrdiff_t walk_transposed(const panel_rows<T>& rows, Steps& steps) const {
    using block = columns<T>;
    constexpr std::ptrdiff_t size = block::count;
    const std::ptrdiff_t step = rows.step.in[of_b];
    const bool varies = rows.step.in[of_a] != 0;
    if (std::abs(step) != 1 || (varies && rows.step.in[of_a] != step) ||
        (Steps::writes && rows.step.out != step)) {
      return 0;
    }
    const V constant = varies ? hn::Zero(D()) : load(rows.a, rows.across.in[of_a]);
    const std::ptrdiff_t taken = static_cast<std::ptrdiff_t>(rows.count / size * size);
    // The hardware cannot follow several slices through one page, so fetch the next vector's.
    const std::ptrdiff_t across = rows.across.in[of_b] * std::ptrdiff_t{sizeof(T)};
    const bool fetches = std::abs(across) >= least_fetched && std::abs(across) < most_fetched;
    constexpr auto bytes = static_cast<std::ptrdiff_t>(sizeof(block));
    std::ptrdiff_t fetch = 2 * half * across;
    std::ptrdiff_t lowest = step > 0 ? 0 : 1 - size;
    for (std::ptrdiff_t i = 0; i < taken; i += size, lowest += size * step) {
      if (fetches) {
#pragma GCC unroll 2
        for (std::ptrdiff_t line = 0; line < bytes; line += cache_line) {
          simd::prefetch_ahead(rows.a, fetch + line);
          simd::prefetch_ahead(rows.b, fetch + line);
          if constexpr (Steps::writes) simd::prefetch_ahead(rows.y, fetch + line);
        }
        fetch += across > 0 ? bytes : -bytes;
      }
      block a = HWY_LIKELY(varies)
                    ? block::load(base(rows.a + lowest), rows.across.in[of_a], second)
                    : block::repeat(constant);
      block b = block::load(base(rows.b + lowest), rows.across.in[of_b], second);
      if (HWY_UNLIKELY(step < 0)) {
        a.reverse();
        b.reverse();
      }
#pragma GCC unroll 4
      for (std::ptrdiff_t k = 0; k < size; ++k) {
        if constexpr (Steps::writes) {
          b.v[k] = steps.push(a.v[k], b.v[k]);
        } else {
          steps.push(a.v[k], b.v[k]);
        }
      }
      if constexpr (Steps::writes) {
        if (HWY_UNLIKELY(step < 0)) b.reverse();
        b.store(base(rows.y + lowest), rows.across.out, second);
      }
    }
    return taken;
  }
};

/// The lanes of the vector that takes the last `left` slices, which are too few to fill one.
inline std::size_t lanes_for(std::size_t left) {
  return std::max<std::size_t>(std::bit_ceil(left), 2);
}

/// Calls `visit(holder)` with the slice_lanes for `left` slices, which has lanes_for(left) lanes.
template <spacing Spacing, class D, class Visit>
HWY_INLINE void with_holder(std::size_t left, const Visit& visit) {
  using holder = slice_lanes<D, Spacing>;
  if constexpr (holder::half > 1) {
    if (left <= holder::half) return with_holder<Spacing, hn::Half<D>>(left, visit);
  }
  visit(holder{static_cast<std::ptrdiff_t>(left) - holder::half});
}

/// Calls `visit(holder, part, j)` for each vector of slices from `first` on. `part` starts with
/// slice j.
template <bool Adjacent, class T, class Visit>
HWY_INLINE void visit_vectors(const panel_rows<T>& all, std::size_t first, const Visit& visit) {
  const panel_rows<T> rows = all;  // which no store can change
  std::size_t j = first;
  const auto visit_alike = [&](auto holder) HWY_ATTR {
    do {
      visit(holder, rows.moved(distances{}.after(j, rows.across)), j);
      j += lanes<T>;
    } while (holder.may_be_full && j + lanes<T> <= rows.width);
  };
  if constexpr (Adjacent) {
    if (j + lanes<T> <= rows.width) visit_alike(slice_lanes<tag<T>, spacing::whole>{});
    if constexpr (lanes<T> != 1) {
      if (j < rows.width) with_holder<spacing::adjacent, tag<T>>(rows.width - j, visit_alike);
    }
  } else {
    while (j < rows.width) {
      with_holder<spacing::apart, tag<T>>(std::min(lanes<T>, rows.width - j), visit_alike);
    }
  }
}

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
