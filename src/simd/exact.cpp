// Kernels for the exact operators, by their vector forms where they have them.
#include "simd/targets.hpp"

#include "simd/exact_loops.hpp"
#include "simd/reference_kernel.hpp"

#include "simd/each_target.hpp"

#include "simd/block_loops-inl.hpp"
#include "simd/widening_sum-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Form>
concept has_plain_floats = requires {
  typename Form::plain_floats;
};

template <class Any>
struct exact_kernel {
  using Order = Any;
  using T = typename Order::value_type;
  using Op = decltype(Order::op);
  using V = hn::Vec<walk_tag<T>>;
  using on_vectors = vector_operator<Op, T>;
  using state_type = order::accumulator<Order>;
  using tile_type = typename Order::tile;

  template <class E>
  using scalar = exact_loops<Op, T, E>;

  static constexpr T identity = scalar<T>::identity;

  static constexpr bool vectorised = vectorises<Op, T> && commutative_on<Op, T>;

  /// Whether the instruction for floats got a block right, which took a run from `before` to
  /// `after`. It did unless there was a NaN, or an output that might be a zero, whose sign matters.
  template <class Block>
  static HWY_INLINE bool was_plain(const Block& inputs, V before, V after) {
    V sum = inputs.v[0];
#pragma GCC unroll 16
    for (std::size_t k = 1; k < Block::vectors; ++k) sum = hn::Add(sum, inputs.v[k]);
    const auto same_sign = hn::Gt(hn::Mul(before, after), hn::Zero(walk_tag<T>()));
    return hn::AllTrue(walk_tag<T>(), hn::And(same_sign, hn::Eq(sum, sum)));
  }

  /// Whether Form can scan elements as it gathers them. Keys would cost too much for each element.
  /// was_plain() then sees only partials, so it relies on x86's rule that a NaN on the right wins.
  template <class Form>
  static constexpr bool scans_in_gathering = detail::integer<T> ||
                                             (!std::same_as<Form, on_vectors> && HWY_ARCH_X86 &&
                                              HWY_TARGET <= HWY_SSSE3);

  /// Takes `total` over whole blocks from i, up to `end` unless Form fails on one. Each output is
  /// the one a vector earlier, combined with the window of inputs since then. Or it is the total
  /// before its vector, combined with a partial from gathering.
  template <class Form, walk How, class E>
  static HWY_INLINE void scan_blocks(T& total, const any_array& from, const any_array& to,
                                     std::size_t& i, std::size_t end, scan_mode mode) {
    using Reader = walker<T, E, How>;
    using moves = typename Reader::block_type::moves;
    const auto in = Reader::reading(from);
    typename walker<T, T, How>::writer out(to, mode, total);
    sliding_window<Form, moves, V> window(Form::encode(filled(identity)));
    V run = Form::encode(filled(total));
    for (; i + order::block_size <= end; i += order::block_size) {
      typename Reader::block_type inputs, values;
      V next = run;
      if constexpr (How == walk::gathers && scans_in_gathering<Form>) {
        Reader::prefetch_gathered(in + i);
#pragma GCC unroll 16
        for (std::size_t k = 0; k < values.vectors; ++k) {
          V all = next;
          inputs.v[k] = Reader::template gather_scanned<Form>(in + i + k * moves::size, all);
          values.v[k] = Form::combine(next, inputs.v[k]);
          next = Form::combine(next, all);
        }
      } else {
        values = inputs = Reader::load(in + i);
        values.transform([&](V v) HWY_ATTR {
          next = Form::combine(next, window.push(Form::encode(v)));
          return Form::decode(next);
        });
      }
      if constexpr (!std::same_as<Form, on_vectors>) {
        if (HWY_UNLIKELY(!was_plain(inputs, run, next))) break;
      }
      run = next;
      out.put(i, values);
    }
    total = hn::GetLane(Form::decode(moves::spread_last(run)));
  }

  template <walk How, class E = T>
  static void scan(state_type& state, const any_array& in, const any_array& out, std::size_t n,
                   scan_mode mode) {
    T total = state.last.value_or(identity);
    std::size_t i = 0;
    if (mode.bypass_cache) {
      i = std::min(n, order::until_start(order::block_size, state.position));
      total = scalar<E>::scan_each(total, in, out, 0, i, mode.exclusive);
    }
    if constexpr (std::floating_point<T> && has_plain_floats<vector_form<Op, T>>) {
      // The exact form takes over for twice as long each time, so failing often costs little.
      for (std::size_t turn = order::block_size; n - i >= order::block_size; turn *= 2) {
        scan_blocks<on_vectors, How, E>(total, in, out, i, std::min(n, i + turn), mode);
        if (n - i < order::block_size) break;
        scan_blocks<typename vector_form<Op, T>::plain_floats, How, E>(total, in, out, i, n, mode);
      }
    } else {
      scan_blocks<on_vectors, How, E>(total, in, out, i, n, mode);
    }
    state.jump(i < n ? scalar<E>::scan_each(total, in, out, i, n, mode.exclusive) : total, n);
  }

  /// The operators commute, so each lane can keep a total of its own, in either direction.
  static T fold(tile_type& tile, std::size_t /*at*/, const any_array& from, std::size_t n) {
    stepped<const T> in = from;
    T total = tile.run.value_or(identity);
    std::size_t i = 0;
    if constexpr (vectorised) {
      if (in.step == -1) in = {&in[n - 1], 1};
      if (in.step == 1 && n >= order::block_size) {
        using Walker = walker<T, T, walk::forwards>;
        auto totals = Walker::load(in);
        totals.transform([](V v) HWY_ATTR { return on_vectors::encode(v); });
#pragma GCC unroll 2
        for (i = order::block_size; i + order::block_size <= n; i += order::block_size) {
          const auto values = Walker::load(Walker::reading(in) + i);
#pragma GCC unroll 16
          for (std::size_t k = 0; k < values.vectors; ++k)
            totals.v[k] = on_vectors::combine(totals.v[k], on_vectors::encode(values.v[k]));
        }
        total = Op{}(total, hn::GetLane(on_vectors::decode(totals.template fold<on_vectors>())));
      }
    }
    return *(tile.run = i < n ? scalar<T>::fold_each(total, in, i, n) : total);
  }

  template <class E>
  static T fold_narrow(tile_type& tile, std::size_t /*at*/, const any_array& in, std::size_t n) {
    const E* const first = in.step > 0 ? in.as<E>() : in.as<E>() - (n - 1);
    return *(tile.run = tile.run.value_or(0) + widening_sum(first, n));
  }

  using scan_loop = typename kernel<Order>::scan_loop;
  using fold_loop = typename kernel<Order>::fold_loop;

  /// The loops for inputs of E, by their steps.
  struct loops {
    scan_loop forwards, backwards, gathering, plain;
    fold_loop fold;
  };

  struct loops_for {
    template <class E>
    constexpr loops operator()(detail::element<E> /*type*/) const {
      if constexpr (std::same_as<E, T> && !vectorised) {
        return {nullptr, nullptr, nullptr, scalar<T>::scan, fold};
      } else if constexpr (std::same_as<E, T>) {
        // Scalar code on floats has branches, and on 64-bit integers is faster than gathering.
        loops own{scan<walk::forwards>, scan<walk::backwards>, nullptr, nullptr, fold};
        if constexpr (std::floating_point<T> || sizeof(T) == 4) own.gathering = scan<walk::gathers>;
        if constexpr (detail::integer<T>) own.plain = scalar<T>::scan;
        return own;
      } else if constexpr (std::integral<E> && sizeof(E) < 8) {
        return {scan<walk::forwards, E>, scan<walk::backwards, E>, nullptr, scalar<E>::scan,
                fold_narrow<E>};
      }
      return {};
    }
  };

  /// Only sums read narrower integers, since only they widen by default and gain by vectors.
  static const loops* loops_of(const any_array& in) {
    static constexpr loops own = loops_for()(detail::element<T>{});
    if (in.as<T>() != nullptr) return &own;
    if constexpr (vectorised && std::same_as<Op, plus> && sizeof(T) == 8) {
      static constexpr auto narrow = detail::map_elements(loops_for());
      if (in.data != nullptr) return &narrow[in.type.index];
    }
    return nullptr;
  }

  static scan_loop scan_for(const any_array& in, const any_array& out) {
    const loops* const each = loops_of(in);
    if (each == nullptr || out.as<T>() == nullptr) return nullptr;
    const scan_loop vectors = out.step == 1 ? (in.step == 1 ? each->forwards : each->gathering)
                              : in.step == -1 && out.step == -1 ? each->backwards
                                                                : nullptr;
    return vectors != nullptr ? vectors : each->plain;
  }

  static fold_loop fold_for(const any_array& in) {
    const loops* const each = loops_of(in);
    const bool takes = std::abs(in.step) == 1 || (detail::integer<T> && in.as<T>() != nullptr);
    return each != nullptr && takes ? each->fold : nullptr;
  }

  struct carried {
    V before;

    explicit HWY_INLINE carried(const typename Order::carry& carry)
        : before(on_vectors::encode(filled(carry.before.value_or(identity)))) {}

    template <class Block>
    HWY_INLINE void apply(Block& partials) const {
      partials.transform([this](V v) HWY_ATTR {
        return on_vectors::decode(on_vectors::combine(before, on_vectors::encode(v)));
      });
    }
  };

  using finishing =
      std::conditional_t<vectorised, block_loops<exact_kernel, T>, reference_kernel<Order>>;

  static constexpr kernel<Order> table{scan_for, fold_for, finishing::finish_for};
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

template <class Op, class T>
const kernel<order::any<T, Op>>* exact_kernel_for() {
  using Order = order::any<T, Op>;
  if constexpr (detail::has_kernel<Op, T> && exact_on<Op, T>) {
    return UPSWEEP_DISPATCH(exact_kernel<Order>::table);
  }
  return nullptr;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T) template const kernel<order::any<T, Op>>* exact_kernel_for();
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)

}  // namespace upsweep::simd
#endif
