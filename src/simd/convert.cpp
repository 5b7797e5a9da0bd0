// Moves elements between an any_array and an array of a compute type, and lifts them.
#include "simd/targets.hpp"

#include <upsweep/detail/scan/arrays.hpp>

#include "simd/each_target.hpp"

#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Between elements of E and values of C.
template <class E, class C>
struct converter {
  using W = detail::widened_t<E>;
  using lane = std::conditional_t<std::same_as<E, W> && !std::same_as<E, bool>, E,
                                  detail::unsigned_of<sizeof(E)>>;

  // One lane gains nothing, and the scalar target's DemoteTo saturates in place of overflowing.
  static constexpr bool vectorised =
      HWY_TARGET != HWY_SCALAR && !detail::complex_number<C> && sizeof(C) <= 8 &&
      (std::same_as<E, W> || requires { sizeof(vector_conversion<E>); });

  template <class D>
  static HWY_INLINE hn::Vec<D> load_vector(D d, const E* from) {
    const hn::Rebind<lane, D> stored;
    const auto v = hn::LoadU(stored, reinterpret_cast<const lane*>(from));
    if constexpr (std::same_as<E, bool>) {
      return cast_lanes(d, hn::Min(v, hn::Set(stored, 1)));
    } else if constexpr (std::same_as<E, W>) {
      return cast_lanes(d, v);
    } else {
      return cast_lanes(d, vector_conversion<E>::widen(hn::Rebind<W, D>(), v));
    }
  }

  template <class D, class V>
  static HWY_INLINE hn::Vec<D> narrowed(D stored, V v) {
    if constexpr (std::same_as<E, W>) {
      return cast_lanes(stored, v);
    } else {
      return vector_conversion<E>::narrow(stored, cast_lanes(hn::Rebind<W, D>(), v));
    }
  }

  template <bool Backwards>
  static HWY_INLINE std::size_t load_vectors(const E* from, C* to, std::size_t n) {
    const auto move = [=](std::size_t i, bool prefetches) HWY_ATTR {
      const E* lowest = Backwards ? from - i - (lanes<C> - 1) : from + i;
      if (prefetches) prefetch_ahead(lowest, Backwards ? -prefetch_distance : prefetch_distance);
      const vector<C> v = load_vector(tag<C>(), lowest);
      hn::StoreU(Backwards ? hn::Reverse(tag<C>(), v) : v, tag<C>(), to + i);
    };
    std::size_t i = 0;
    for (; i + 4 * lanes<C> <= n; i += 4 * lanes<C>) {  // so that a line is not asked for each time
#pragma GCC unroll 4
      for (std::size_t k = 0; k < 4 * lanes<C>; k += lanes<C>)
        move(i + k, k * sizeof(E) % cache_line == 0);
    }
    for (; i + lanes<C> <= n; i += lanes<C>) move(i, true);
    return i;
  }

  static void load(const void* first, std::ptrdiff_t step, std::size_t n, C* to) {
    const auto* from = static_cast<const E*>(first);
    std::size_t i = 0;
    if constexpr (vectorised) {
      if (step == 1) i = load_vectors<false>(from, to, n);
      if (step == -1) i = load_vectors<true>(from, to, n);
    }
#pragma GCC unroll 4
    for (; i < n; ++i) {
      const E* element = from + static_cast<std::ptrdiff_t>(i) * step;
      if constexpr (std::same_as<E, bool>) {
        to[i] = *reinterpret_cast<const lane*>(element) != 0;
      } else {
        to[i] = static_cast<C>(static_cast<W>(*element));  // NOLINT(bugprone-signed-char-misuse)
      }
    }
  }

  static HWY_INLINE void store_each(const C* from, E* to, std::ptrdiff_t step, std::size_t i,
                                    std::size_t end) {
#pragma GCC unroll 4
    for (; i < end; ++i)
      to[static_cast<std::ptrdiff_t>(i) * step] = static_cast<E>(static_cast<W>(from[i]));
  }

  template <bool Backwards>
  static HWY_INLINE void store_vectors(const C* from, E* to, std::size_t n, stores how) {
    using stored = hn::Rebind<lane, tag<C>>;
    store_values<Backwards>(
        stored(), reinterpret_cast<lane*>(to), n, how,
        [=](std::size_t i, std::size_t end)
            HWY_ATTR { store_each(from, to, Backwards ? -1 : 1, i, end); },
        [=](std::size_t i) HWY_ATTR {
          const vector<C> v = hn::LoadU(tag<C>(), from + i);
          return narrowed(stored(), Backwards ? hn::Reverse(tag<C>(), v) : v);
        });
  }

  static void store(const C* from, void* first, std::ptrdiff_t step, std::size_t n,
                    bool bypass_cache) {
    auto* to = static_cast<E*>(first);
    if constexpr (vectorised) {
      // A scan's strips end at a cache line only for elements of 4 bytes and more.
      const stores how = bypass_cache && sizeof(E) >= 4 ? stores::streamed : stores::unaligned;
      if (step == 1) return store_vectors<false>(from, to, n, how);
      if (step == -1) return store_vectors<true>(from, to, n, how);
    } else if constexpr (std::same_as<E, C>) {
      if (step == 1) return static_cast<void>(std::copy_n(from, n, to));
    }
    store_each(from, to, step, 0, n);
  }
};

template <class C>
struct pick_conversion {
  using conversion = std::pair<void (*)(const void*, std::ptrdiff_t, std::size_t, C*),
                               void (*)(const C*, void*, std::ptrdiff_t, std::size_t, bool)>;

  template <class E>
  constexpr conversion operator()(detail::element<E>) const {
    if constexpr (!detail::convertible<E, C>) {
      return {};
    } else if constexpr (std::same_as<E, bool>) {
      return {converter<E, C>::load, nullptr};
    } else {  // a store is blind to sign
      using stored = std::conditional_t<std::integral<E>, detail::unsigned_of<sizeof(E)>, E>;
      return {converter<E, C>::load, converter<stored, C>::store};
    }
  }
};

/// The load and the store, by the index of the element type.
template <class C>
inline constexpr auto conversions = detail::map_elements(pick_conversion<C>());

template <class Signature>
struct lifter;

template <class Op, class T>
struct lifter<T(Op)> {
  static void run(const T* from, T* to, std::size_t n) {
    std::size_t i = 0;
    if constexpr (requires { &vector_form<Op, T>::template lift<vector<T>>; }) {
      for (; i + lanes<T> <= n; i += lanes<T>) {
        prefetch_ahead(from + i);
        hn::StoreU(vector_form<Op, T>::lift(hn::LoadU(tag<T>(), from + i)), tag<T>(), to + i);
      }
    }
    for (; i < n; ++i) to[i] = Op::lift(from[i]);
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail {

/// An integer's conversions are those of the unsigned one.
template <class C>
using unsigned_or = std::conditional_t<integer<C>, unsigned_of<sizeof(C)>, C>;

template <class C>
const auto& conversion_of(element_type type) {
  using namespace simd;
  return (*UPSWEEP_DISPATCH(conversions<unsigned_or<C>>))[type.index];
}

template <class C>
void any_array::load(std::size_t first, std::size_t n, C* to) const {
  conversion_of<C>(type).first(address(first), step, n, reinterpret_cast<unsigned_or<C>*>(to));
}

template <class C>
void any_array::store(std::size_t first, std::size_t n, const C* from, bool bypass_cache) const {
  const auto* values = reinterpret_cast<const unsigned_or<C>*>(from);
  conversion_of<C>(type).second(values, address(first), step, n, bypass_cache);
}

template <class Op, class C>
void lift_values(const C* from, C* to, std::size_t n) {
  using namespace simd;
  if constexpr (lift_is_compiled<Op, C>) UPSWEEP_DISPATCH(lifter<C(Op)>::run)(from, to, n);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_LIFT(C, Op, ...) template void lift_values<Op>(const C*, C*, std::size_t);
#define UPSWEEP_INSTANTIATE(C)                                       \
  template void any_array::load(std::size_t, std::size_t, C*) const; \
  template void any_array::store(std::size_t, std::size_t, const C*, bool) const;
// NOLINTEND(bugprone-macro-parentheses)
UPSWEEP_OPERATORS(UPSWEEP_LIFT, float)
UPSWEEP_OPERATORS(UPSWEEP_LIFT, double)
UPSWEEP_INSTANTIATE(std::int32_t)
UPSWEEP_INSTANTIATE(std::int64_t)
UPSWEEP_INSTANTIATE(std::uint32_t)
UPSWEEP_INSTANTIATE(std::uint64_t)
UPSWEEP_INSTANTIATE(float)
UPSWEEP_INSTANTIATE(double)
UPSWEEP_INSTANTIATE(long double)
UPSWEEP_INSTANTIATE(std::complex<float>)
UPSWEEP_INSTANTIATE(std::complex<double>)
UPSWEEP_INSTANTIATE(std::complex<long double>)

}  // namespace upsweep::detail
#endif
