// A stripe is the columns that share a vector. This cuts a row into stripes, and moves them between
// memory and registers. Included once for each instruction set, after operators-inl.hpp.

#include "scan/columns/across-inl.hpp"
#include "simd/pinned-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// The stripes of a job. The first `body` are whole, and come in pairs. The others are edges.
template <class E, std::size_t Lanes>
struct stripes {
  struct edge {
    std::size_t first;
    std::size_t count;
  };

  explicit HWY_INLINE stripes(const column_job& job) : first(job.head), width(job.width) {
    // A streamed line must be whole.
    constexpr std::size_t unit = std::max(2 * Lanes, cache_line / sizeof(E));
    body = (width - first) / unit * (unit / Lanes);
    leading = (first + Lanes - 1) / Lanes;
    count = leading + (width - first + Lanes - 1) / Lanes;
  }

  [[nodiscard]] HWY_INLINE edge edge_at(std::size_t stripe) const {
    const bool leads = stripe - body < leading;
    const std::size_t from = leads ? (stripe - body) * Lanes : first + (stripe - leading) * Lanes;
    return {from, std::min(Lanes, (leads ? first : width) - from)};
  }

  std::size_t first;  // the column at which the body starts
  std::size_t width;
  std::size_t body;
  std::size_t leading;  // edges before it
  std::size_t count;
};

/// One stripe of a band, in and out of vectors of D.
template <class E, class D>
struct vector_access {
  using values = hn::Vec<D>;
  using lane = hn::TFromD<D>;
  using stored = hn::Rebind<E, D>;

  static constexpr std::size_t size = hn::MaxLanes(D());

  /// The `init` of a job that has one.
  static HWY_INLINE values init_of(const column_job& job, [[maybe_unused]] std::size_t stripe) {
    const lane even = *static_cast<const lane*>(job.init[0]);
    const lane odd = *static_cast<const lane*>(job.init[1]);
    if constexpr (size == 1) return hn::Set(D(), stripe % 2 == 0 ? even : odd);
    return hn::OddEven(hn::Set(D(), odd), hn::Set(D(), even));
  }

  static HWY_INLINE values load(const E* from) {
    return pinned(widened(hn::LoadU(stored(), from)));
  }
  static HWY_INLINE void store(values v, E* to) { hn::StoreU(narrowed(v), stored(), to); }
  static HWY_INLINE void store_past_cache(values v, E* to) { stream(narrowed(v), stored(), to); }

  /// Calls `f` with the way to load and store `count` columns.
  template <std::size_t Least = size, class F>
  static HWY_INLINE void for_count([[maybe_unused]] std::size_t count, const F& f) {
    if constexpr (sizeof(values) == 64) {
      f(masked{hn::FirstN(stored(), count)});
    } else {
      if constexpr (Least > 1) {
        if (count < Least) return for_count<Least / 2>(count, f);
      }
      if constexpr (Least == size) {
        f(vector_access());
      } else {
        f(ends<Least>{count - Least});
      }
    }
  }

 private:
  /// AVX-512's masks cost nothing, and touch no other element.
  struct masked {
    hn::Mask<stored> columns;

    HWY_INLINE values load(const E* from) const {
      return widened(hn::MaskedLoad(columns, stored(), from));
    }
    HWY_INLINE void store(values v, E* to) const {
      hn::BlendedStore(narrowed(v), columns, stored(), to);
    }
  };

  /// From Half to 2 * Half columns, as the first Half and the last, which may overlap. That touches
  /// no other element, and is several times as fast as a masked store on some processors.
  template <std::size_t Half>
  struct ends {
    using half = hn::CappedTag<E, Half>;
    using both = hn::CappedTag<E, 2 * Half>;

    std::size_t second;

#if HWY_TARGET != HWY_SCALAR
    HWY_INLINE values load(const E* from) const {
      return widened(
          padded(hn::Combine(both(), hn::LoadU(half(), from + second), hn::LoadU(half(), from))));
    }
    HWY_INLINE void store(values v, E* to) const {
      const auto pair = lowest<both>(narrowed(v));
      hn::StoreU(hn::LowerHalf(half(), pair), half(), to);
      hn::StoreU(hn::UpperHalf(half(), pair), half(), to + second);
    }
#endif
  };

  template <class V>
  static HWY_INLINE auto padded(V v) {
    if constexpr (std::same_as<V, hn::Vec<stored>>) {
      return v;
    } else {
      return padded(ZeroExtendVector(hn::Twice<hn::DFromV<V>>(), v));
    }
  }

  template <class To, class V>
  static HWY_INLINE auto lowest(V v) {
    if constexpr (std::same_as<V, hn::Vec<To>>) {
      return v;
    } else {
      return lowest<To>(hn::LowerHalf(hn::Half<hn::DFromV<V>>(), v));
    }
  }

  static HWY_INLINE values widened(hn::Vec<stored> v) { return cast_lanes(D(), v); }
  static HWY_INLINE hn::Vec<stored> narrowed(values v) { return cast_lanes(stored(), v); }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
