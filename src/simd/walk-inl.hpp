// How a long scan's kernel reads and writes its blocks: forwards, backwards or with a stride,
// inclusive or exclusive, and through the caches or past them.
// Included once for each instruction set, after <hwy/highway.h>.

#include <utility>

#include "simd/kernel.hpp"
#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// The vectors of these kernels, at full width: under AVX-512 a block of floats is one.
template <class T>
using walk_tag = tag<detail::part_t<T>, 64>;

/// `value` in every element.
template <class T>
HWY_INLINE hn::Vec<walk_tag<T>> filled(const T& value) {
  const walk_tag<T> d;
  if constexpr (detail::complex_number<T>) {
    return hn::OddEven(hn::Set(d, value.imag()), hn::Set(d, value.real()));
  } else {
    return hn::Set(d, value);
  }
}

/// The value of a vector whose elements are all alike.
template <class T, class V>
HWY_INLINE T value_in(V v) {
  if constexpr (detail::complex_number<T>) {
    return {hn::GetLane(v), hn::GetLane(shuffles<V, hn::TFromV<V>>::spread_last(v))};
  } else {
    return hn::GetLane(v);
  }
}

/// Blocks of T, to and from elements of E, which is T or narrower.
template <class T, class E, walk How>
struct walker {
  static constexpr bool backwards = How == walk::backwards;
  using block_type = block<T, backwards, walk_tag<T>>;
  using V = typename block_type::vector_type;
  using element = E;
  using part = std::conditional_t<std::same_as<E, bool>, std::uint8_t, detail::part_t<E>>;
  using stored = hn::Rebind<part, walk_tag<T>>;

  static constexpr std::ptrdiff_t size = block_type::moves::size;

  /// Asks for a later block than the one at `from`: for all its cache lines, up to a step of two.
  static HWY_INLINE void prefetch_gathered(stepped<const E> from) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < order::block_size; i += cache_line / 2 / sizeof(E)) {
      prefetch_ahead(&from[i], from.step * prefetch_distance);
    }
  }

  /// The block that starts at `from`. It prefetches those further on.
  static HWY_INLINE block_type load(stepped<const E> from) {
    block_type loaded;
    if constexpr (How == walk::gathers) prefetch_gathered(from);
#pragma GCC unroll 16
    for (std::size_t k = 0; k < block_type::vectors; ++k) {
      hn::Vec<stored> v;
      if constexpr (How == walk::gathers) {
        v = gather<size>(from + k * size, [](auto each) HWY_ATTR { return each; });
      } else {
        if (k * size * sizeof(E) % cache_line == 0)
          prefetch_ahead(place(from.data, k), backwards ? -prefetch_distance : prefetch_distance);
        v = hn::LoadU(stored(), reinterpret_cast<const part*>(place(from.data, k)));
      }
      if constexpr (std::same_as<E, bool>) v = hn::Min(v, hn::Set(stored(), 1));
      loaded.v[k] = cast_lanes(walk_tag<T>(), v);
    }
    return loaded;
  }

  /// The scan of one vector's elements from `from`, at any step, and their `total` in every lane.
  /// Gathering has each element in every lane on the way, so this needs no shuffle.
  template <class Op>
  static HWY_INLINE V gather_scanned(stepped<const E> from, V& total) {
    bool first = true;
    return gather<size>(from, [&](V each) HWY_ATTR {
      return total = std::exchange(first, false) ? each : Op::combine(total, each);
    });
  }

  /// `in`, with a step that the compiler knows where this walk does.
  static HWY_INLINE stepped<const E> reading(stepped<const E> in) {
    return {in.data, How == walk::gathers ? in.step : backwards ? -1 : 1};
  }

  class writer {
   public:
    /// `last` is the output before the first, which an exclusive scan writes first.
    HWY_INLINE writer(stepped<E> out, scan_mode mode, const T& last)
        : to_(out.data), mode_(mode), before_(filled(last)) {}

    /// Whether it streams, and its blocks start at whole vectors.
    [[nodiscard]] HWY_INLINE bool streams_whole() const {
      const auto start = reinterpret_cast<std::uintptr_t>(to_) + (backwards ? sizeof(E) : 0);
      return mode_.bypass_cache && start % sizeof(V) == 0;
    }

    /// Writes the inclusive outputs from index i. `Whole` requires streams_whole().
    template <bool Whole = false>
    HWY_INLINE void put(std::size_t i, block_type outputs) {
      if (mode_.exclusive) {
        outputs.transform([this](V v) HWY_ATTR {
          const V late = block_type::moves::template slide<1>(before_, v);
          before_ = v;
          return late;
        });
      }
      E* const to = backwards ? to_ - i : to_ + i;
      if constexpr (Whole) {
        store<sizeof(V)>(outputs, to);
      } else if (mode_.bypass_cache) {
        store<stream_alignment>(outputs, to);
      } else {
        store<0>(outputs, to);
      }
    }

   private:
    E* to_;
    scan_mode mode_;
    V before_;
  };

 private:
  /// The lowest address of a block's vector k.
  template <class Element>
  static HWY_INLINE Element* place(Element* first, std::size_t k) {
    return backwards ? first - (k + 1) * size + 1 : first + k * size;
  }

  /// Broadcasts and blends, which beat x86's own gather and read nothing between the elements.
  /// Each broadcast goes through `map`, in order.
  template <std::size_t Count, class Map>
  static HWY_INLINE hn::Vec<stored> gather(stepped<const E> from, const Map& map) {
    if constexpr (Count == 1) {
      return map(hn::Set(stored(), from[0]));
    } else {
      const auto first = gather<Count / 2>(from, map);
      const auto second = gather<Count / 2>(from + Count / 2, map);
      if constexpr (Count == 2) {  // as a shuffle, GCC would undo the broadcasts
        return hn::OddEven(second, first);
      } else {
        return shuffles<hn::Vec<stored>, E>::template halves<Count / 2>(first, second);
      }
    }
  }

  /// Streams pieces of `Piece` bytes, unless that is 0.
  template <std::size_t Piece>
  static HWY_INLINE void store(const block_type& outputs, E* to) {
#pragma GCC unroll 16
    for (std::size_t k = 0; k < block_type::vectors; ++k) {
      const hn::Vec<stored> v = cast_lanes(stored(), outputs.v[k]);
      part* const at = reinterpret_cast<part*>(place(to, k));
      if constexpr (Piece > 0) {
        stream_pieces<Piece>(v, stored(), at);
      } else {
        hn::StoreU(v, stored(), at);
      }
    }
  }

  /// Blocks start where the order says, so their vectors are aligned only as malloc's memory is.
  /// The processor joins the pieces into whole lines.
  template <std::size_t Piece, class D>
  static HWY_INLINE void stream_pieces(hn::Vec<D> v, D d, part* to) {
    if constexpr (hn::MaxLanes(D()) * sizeof(part) > Piece) {
      const hn::Half<D> half;
      stream_pieces<Piece>(LowerHalf(half, v), half, to);
      stream_pieces<Piece>(UpperHalf(half, v), half, to + hn::MaxLanes(half));
    } else {
      stream(v, d, to);
    }
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
