// The moves of elements within and between vectors that scans are made of, for any width and either
// direction. Each is a formula for where an element comes from, and the compiler picks the
// instruction: Highway 1.0 has no names for most of them at 512 bits.
// Included once for each instruction set, after <hwy/highway.h>.

#include <cstddef>
#include <cstring>
#include <utility>

#include <upsweep/detail/numbers.hpp>

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// A vector V as elements of T, which may be complex. They are numbered in the order of the scan:
/// from the highest lane, if `Backwards`.
template <class V, class T, bool Backwards = false>
class shuffles {
 public:
  static constexpr std::size_t size = sizeof(V) / sizeof(T);

  /// In each run of 2 * Half elements, the first half of `a` and the second of `b`.
  template <std::size_t Half>
  static HWY_INLINE V halves(V a, V b) {
    if constexpr (avx2 && Half == in_128_bits) {
      return ConcatUpperLower(hn::DFromV<V>(), Backwards ? a : b, Backwards ? b : a);
    } else if constexpr (Half * sizeof(T) == 8 && sizeof(part) == 4 && std::floating_point<part>) {
      return shuffles<V, double, Backwards>::template halves<1>(a, b);
    } else {
      return pick(a, b, [](std::size_t i) { return (i & Half) != 0 ? size + i : i; });
    }
  }

  /// In each run of 2 * Half elements, the halves change places.
  template <std::size_t Half>
  static HWY_INLINE V swap_halves(V v) {
    return pick(v, v, [](std::size_t i) { return i ^ Half; });
  }

  /// Fills each run of 2 * Half elements with its last one of the first half.
  template <std::size_t Half>
  static HWY_INLINE V spread_middle(V v) {
    return spread<2 * Half, Half - 1>(v);
  }

  /// halves(other, spread_middle(v)) for an `other` whose elements are alike, often in one move.
  template <std::size_t Half>
  static HWY_INLINE V spread_middle_onto(V other, V v) {
    if constexpr (avx2 && Half == in_128_bits) {
      v = spread<Half, Half - 1>(v);
      return Backwards ? ConcatUpperUpper(hn::DFromV<V>(), other, v)
                       : ConcatLowerLower(hn::DFromV<V>(), v, other);
    } else if constexpr (Half * sizeof(T) == 4) {
      return halves<Half>(other, spread_middle<Half>(v));
    } else {
      return pick(other, v,
                  [](std::size_t i) { return (i & Half) != 0 ? size + i / Half * Half - 1 : i; });
    }
  }

  /// The last element, everywhere.
  static HWY_INLINE V spread_last(V v) { return spread<size, size - 1>(v); }

  /// The last Count elements of `before`, and then the first of `v`.
  template <std::size_t Count>
  static HWY_INLINE V slide(V before, V v) {
    if constexpr (avx2 && Count < in_128_bits) {
      const V middle = slide<in_128_bits>(before, v);
      constexpr int bytes = Count * sizeof(T);
      return Backwards ? CombineShiftRightBytes<bytes>(hn::DFromV<V>(), middle, v)
                       : CombineShiftRightBytes<16 - bytes>(hn::DFromV<V>(), v, middle);
    } else {
      return pick(before, v, [](std::size_t i) { return size - Count + i; });
    }
  }

 private:
  using part = detail::part_t<T>;
  static constexpr std::size_t parts = detail::complex_number<T> ? 2 : 1;
  static constexpr std::size_t in_128_bits = 16 / sizeof(T);

  // AVX2 moves lanes quickly only within 128 bits, or as 128 bits, and GCC needs to be told so.
  static constexpr bool avx2 = HWY_ARCH_X86 && sizeof(V) == 32;

  template <std::size_t Run, std::size_t At>
  static HWY_INLINE V spread(V v) {
    if constexpr (avx2 && Run == size) {
      v = spread<in_128_bits, At % in_128_bits>(v);
      return (At < in_128_bits) != Backwards ? ConcatLowerLower(hn::DFromV<V>(), v, v)
                                             : ConcatUpperUpper(hn::DFromV<V>(), v, v);
    } else {
      return pick(v, v, [](std::size_t i) { return i / Run * Run + At; });
    }
  }

  /// Element i is element `from(i)` of `a` followed by `b`.
  template <class From>
  static HWY_INLINE V pick(V a, V b, From /*from*/) {
    if constexpr (size == 1) {
      return From()(0) == 0 ? a : b;
    } else {
      return pick_lanes<From>(a, b, std::make_index_sequence<size * parts>());
    }
  }

  template <class From>
  static constexpr int source_of(std::size_t lane) {
    const auto place = [](std::size_t i) { return Backwards ? i ^ (size - 1) : i; };
    return static_cast<int>(place(From()(place(lane / parts))) * parts + lane % parts);
  }

  template <class From, std::size_t... Lane>
  static HWY_INLINE V pick_lanes(V a, V b, std::index_sequence<Lane...> /*lanes*/) {
    // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
    typedef part plain __attribute__((vector_size(sizeof(V))));
    const plain picked = __builtin_shufflevector(
        reinterpret_cast<plain>(a.raw), reinterpret_cast<plain>(b.raw), source_of<From>(Lane)...);
    return V{reinterpret_cast<decltype(a.raw)>(picked)};
  }
};

/// The levels of the Sklansky network that fit within one vector. `Op::combine` joins vectors.
template <class Op, class Shuffles, std::size_t Half = 1, class V>
HWY_INLINE V sklansky_levels(V v) {
  if constexpr (Half >= Shuffles::size) {
    return v;
  } else if constexpr (requires { Op::template neutral<V>(); }) {
    const V left = Shuffles::template spread_middle_onto<Half>(Op::template neutral<V>(), v);
    return sklansky_levels<Op, Shuffles, 2 * Half>(Op::combine(left, v));
  } else {
    const V joined = Op::combine(Shuffles::template spread_middle<Half>(v), v);
    return sklansky_levels<Op, Shuffles, 2 * Half>(Shuffles::template halves<Half>(v, joined));
  }
}

/// The total of the first Count vectors of `v`, in every element, for an Op that commutes. It is
/// the network's last output: neighbours are joined first, then neighbouring pairs, and so on.
/// While there are several vectors, each level packs the results of two into one.
template <class Op, class Shuffles, std::size_t Count, std::size_t Elements = Count* Shuffles::size,
          std::size_t Half = 1, class V>
HWY_INLINE V pairwise_total(const V* v) {
  constexpr std::size_t next = 2 * Half < Shuffles::size ? 2 * Half : 1;
  if constexpr (Elements == 1) {
    return v[0];
  } else if constexpr (Count == 1) {
    const V joined = Op::combine(v[0], Shuffles::template swap_halves<Half>(v[0]));
    return pairwise_total<Op, Shuffles, 1, Elements / 2, next>(&joined);
  } else {
    V joined[Count / 2];
#pragma GCC unroll 8
    for (std::size_t k = 0; k < Count / 2; ++k) {
      V a = v[2 * k], b = v[2 * k + 1];
      if constexpr (Shuffles::size > 1) {
        const V others = Shuffles::template halves<Half>(b, a);
        a = Shuffles::template halves<Half>(a, b);
        b = Shuffles::template swap_halves<Half>(others);
      }
      joined[k] = Op::combine(a, b);
    }
    return pairwise_total<Op, Shuffles, Count / 2, Elements / 2, next>(joined);
  }
}

/// Totals of a window that slides over a stream of vectors, as wide as one of them. Each level
/// doubles the width, as in the Kogge-Stone network, and keeps its last input for the next vector.
template <class Op, class Shuffles, class V>
class sliding_window {
 public:
  explicit HWY_INLINE sliding_window(V identity) {
#pragma GCC unroll 4
    for (V& v : before_) v = identity;
  }

  template <std::size_t Level = 0>
  HWY_INLINE V push(V v) {
    if constexpr (constexpr std::size_t width = std::size_t{1} << Level; width < Shuffles::size) {
      const V earlier = Shuffles::template slide<width>(before_[Level], v);
      before_[Level] = v;
      return push<Level + 1>(Op::combine(earlier, v));
    } else {
      return v;
    }
  }

 private:
  V before_[4];  // enough for 16 elements
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
