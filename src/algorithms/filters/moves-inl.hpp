// Copying a rectangle of an array into the lanes of a bundle, and back.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::filters::HWY_NAMESPACE {

/// An element is one or two parts. Each method takes the lanes that it can from `lane` on, and
/// returns the next.
template <class T, bool Gathers, class R = part_t<T>>
struct mover {
  using array_part = std::conditional_t<Gathers, const R, R>;
  using bundle_part = std::conditional_t<Gathers, R, const R>;
  static constexpr std::ptrdiff_t parts = complex_number<T> ? 2 : 1, second = half<R>,
                                  pitch = 2 * second;

  array_part* array;
  bundle_part* bundle;
  std::ptrdiff_t step, gap, rows, lanes;  // the first two in parts

  HWY_INLINE void move() const {
    std::ptrdiff_t lane = 0;
    if (gap == parts) {
      lane = copy_rows<second>(0);
    } else if (step == parts || step == -parts) {
      lane = transpose();
    } else if (Gathers && step == 0) {
      return repeat_row();
    }
    copy_elements(lane, lanes, 0);
  }

  /// `Width` neighbouring lanes at a time, and then half as many.
  template <std::ptrdiff_t Width>
  [[nodiscard]] HWY_INLINE std::ptrdiff_t copy_rows(std::ptrdiff_t lane) const {
    if constexpr (Width * sizeof(R) >= 16) {
      const hn::CappedTag<R, Width> d;
      for (; lane + Width <= lanes; lane += Width) {
        array_part* there = array + lane * parts;
        for (bundle_part* here = bundle + lane; here < bundle + rows * pitch;
             here += pitch, there += step) {
          if constexpr (parts == 1) {
            copy(d, there, here);
          } else if constexpr (Gathers) {
            hn::Vec<decltype(d)> re, im;
            hn::LoadInterleaved2(d, there, re, im);
            hn::StoreU(re, d, here);
            hn::StoreU(im, d, here + second);
          } else {
            hn::StoreInterleaved2(hn::LoadU(d, here), hn::LoadU(d, here + second), d, there);
          }
        }
      }
      return copy_rows<Width / 2>(lane);
    }
    return lane;
  }

  template <class D>
  static HWY_INLINE void copy(D d, array_part* there, bundle_part* here) {
    if constexpr (Gathers) {
      hn::StoreU(hn::LoadU(d, there), d, here);
    } else {
      hn::StoreU(hn::LoadU(d, here), d, there);
    }
  }

  /// Lines that are contiguous, forwards or backwards.
  [[nodiscard]] HWY_INLINE std::ptrdiff_t transpose() const {
    using columns = recurrence::HWY_NAMESPACE::columns<R>;
    constexpr std::ptrdiff_t width = simd::HWY_NAMESPACE::lanes<R>, each = columns::count / parts;
    std::ptrdiff_t lane = 0;
    if constexpr (width > 1) {
      const simd::HWY_NAMESPACE::tag<R> d;
      const std::ptrdiff_t whole = rows - rows % each;
      // Backwards, the first element of a vector in memory is the last in the bundle.
      const std::ptrdiff_t lowest = step > 0 ? 0 : each - 1, down = step > 0 ? pitch : -pitch;
      for (; lane + width <= lanes; lane += width) {
        for (std::ptrdiff_t i = lowest; i < whole; i += each) {
          array_part* const there = array + lane * gap + i * step;
          bundle_part* const here = bundle + i * pitch + lane;
          columns moved;
          if constexpr (Gathers) {
            // The runs of one channel share pages, where the hardware cannot follow them. The next
            // vector's are fetched in the order of memory.
            if (whole == std::ptrdiff_t{run_size}) {
              const std::ptrdiff_t ahead = (lane + width) * gap + (i - lowest) * width * step;
              for (std::size_t k = 0; k < sizeof(columns); k += simd::cache_line) {
                simd::prefetch_ahead(array, ahead * std::ptrdiff_t{sizeof(R)} + std::ptrdiff_t(k));
              }
            }
            moved = columns::load(there, gap);
          }
#pragma GCC unroll 4
          for (std::ptrdiff_t k = 0; k < each * parts; ++k) {
            bundle_part* const place = here + k / parts * down + k % parts * second;
            if constexpr (Gathers) {
              hn::StoreU(moved.v[k], d, place);
            } else {
              moved.v[k] = hn::LoadU(d, place);
            }
          }
          if constexpr (!Gathers) moved.store(there, gap);
        }
      }
      copy_elements(0, lane, whole);
    }
    return lane;
  }

  /// Each lane has one value all the way down.
  HWY_INLINE void repeat_row() const {
    if constexpr (Gathers) {
      mover{array, bundle, step, gap, 1, lanes}.copy_elements(0, lanes, 0);
      if (lanes * parts < pitch) return copy_elements(0, lanes, 1);
      const auto first = row<T>::load(bundle);
      for (std::ptrdiff_t i = 1; i < rows; ++i) first.store(bundle + i * pitch);
    }
  }

  HWY_INLINE void copy_elements(std::ptrdiff_t lane, std::ptrdiff_t end,
                                std::ptrdiff_t first_row) const {
    for (; lane < end; ++lane) {
#pragma GCC unroll 4
      for (std::ptrdiff_t i = first_row; i < rows; ++i) {
        for (std::ptrdiff_t k = 0; k < parts; ++k) {
          if constexpr (Gathers) {
            bundle[i * pitch + lane + k * second] = array[lane * gap + i * step + k];
          } else {
            array[lane * gap + i * step + k] = bundle[i * pitch + lane + k * second];
          }
        }
      }
    }
  }
};

template <class T, bool Gathers, class Array, class Bundle>
HWY_INLINE void move(Array* array, const rectangle& shape, Bundle* bundle) {
  using by = mover<T, Gathers>;
  by{reinterpret_cast<typename by::array_part*>(array),
     bundle,
     shape.step * by::parts,
     shape.gap * by::parts,
     static_cast<std::ptrdiff_t>(shape.rows),
     static_cast<std::ptrdiff_t>(shape.lanes)}
      .move();
}

template <class T>
void gather(const T* from, const rectangle& shape, part_t<T>* to) {
  move<T, true>(from, shape, to);
}

template <class T>
void scatter(const part_t<T>* from, const rectangle& shape, T* to) {
  move<T, false>(to, shape, from);
}

}  // namespace upsweep::detail::filters::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
