// Horner's loop, with a point in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

/// What Horner's loop needs of wide_lanes, in the precision of T.
template <class D, class T>
struct plain_lanes {
  using V = hn::Vec<D>;
  V y;

  // NOLINTNEXTLINE(modernize-use-equals-default): GCC cannot inline a defaulted one on AArch64
  HWY_INLINE plain_lanes() {}
  HWY_INLINE plain_lanes(V value) : y(value) {}

  static HWY_INLINE V operand(V x) { return x; }
  static HWY_INLINE plain_lanes load(const T* from, std::size_t i) {
    return hn::LoadU(D(), from + i);
  }
  HWY_INLINE void store(T* to, std::size_t i) const { hn::StoreU(y, D(), to + i); }
  HWY_INLINE plain_lanes next_offset(V a, V b) const { return step(a, y, b); }
};

template <class T>
struct point_kernels {
  using one_lane = hn::CappedTag<T, 1>;

  /// Takes as many points as fill `Vectors` vectors at a time, and returns the index it reached.
  template <template <class, class> class Lanes, std::size_t Vectors, class D, class Values>
  static HWY_INLINE std::size_t horner_from(std::size_t i, D d, const T* coefficients,
                                            std::size_t length, const T* points, Values& values,
                                            std::size_t count) {
    using state = Lanes<D, T>;
    constexpr std::size_t width = hn::MaxLanes(D());
    for (; i + Vectors * width <= count; i += Vectors * width) {
      state y[Vectors];
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Vectors; ++j) y[j] = state::load(values, i + j * width);
      for (std::size_t k = 0; k < length; ++k) {
        const auto c = state::operand(hn::Set(d, coefficients[k]));
#pragma GCC unroll 8
        for (std::size_t j = 0; j < Vectors; ++j) {
          y[j] = y[j].next_offset(state::operand(hn::LoadU(d, points + i + j * width)), c);
        }
      }
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Vectors; ++j) y[j].store(values, i + j * width);
    }
    return i;
  }

  template <template <class, class> class Lanes, std::size_t Vectors, class Values>
  static void horner(const T* c, std::size_t length, const T* points, Values values,
                     std::size_t count) {
    std::size_t i = horner_from<Lanes, Vectors>(0, tag<T>(), c, length, points, values, count);
    i = horner_from<Lanes, 1>(i, tag<T>(), c, length, points, values, count);
    horner_from<Lanes, 1>(i, one_lane(), c, length, points, values, count);
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
