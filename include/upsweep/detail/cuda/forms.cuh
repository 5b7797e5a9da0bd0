// The orders, restated so that any block of 16 can be scanned from the totals before it alone.
//
// A form has:
//   partial, combine(a, b)  what is totalled. Totals are folded left to right, unless `exact`.
//   carry, start(init)      what passes from group to group,
//   after(carry, total)     and how a group's total changes it.
//   block                   push(form, input, i) gives the block's total when i is 15.
//   cursor                  push(form, input, i) gives output i; previous(form), the one before 0.
//   shortcut                optional: a faster block and cursor, for inputs that it admits(input).
#pragma once

#include <concepts>
#include <type_traits>

#include <upsweep/detail/cuda/values.cuh>
#include <upsweep/operators/log_sum_exp.hpp>
#include <upsweep/operators/multiplies.hpp>
#include <upsweep/order/accumulator.hpp>

namespace upsweep::cuda::detail {

inline constexpr unsigned block_size = order::block_size;
inline constexpr unsigned tile_size = order::tile_size;
inline constexpr unsigned tile_blocks = order::tile_size / order::block_size;
inline constexpr unsigned group_tiles = order::group_size / order::tile_size;

/// Unrolling pays where a step is an instruction or two; elsewhere it only swells the code.
template <class Form>
inline constexpr bool cheap = std::is_arithmetic_v<typename Form::partial>;

template <class Form>
concept has_shortcut = std::is_class_v<typename Form::shortcut>;

/// Everything that comes before a block.
template <class Form>
struct history {
  maybe<typename Form::carry> groups;    // init, and the earlier groups
  maybe<typename Form::partial> tiles;   // the total of the group's earlier tiles
  maybe<typename Form::partial> blocks;  // the total of the tile's earlier blocks
  bool ends_tile;
};

/// order::sum.
template <class T>
struct sum_form {
  using value = T;
  using partial = T;
  struct carry {
    T hi;
    T lo;
  };
  static constexpr bool exact = false;

  __host__ __device__ static T combine(T a, T b) { return a + b; }
  UPSWEEP_DEVICE static carry start(T init) { return {init, -T(0)}; }

  UPSWEEP_DEVICE static carry after(const maybe<carry>& before, T total) {
    const carry old = before ? *before : start(-T(0));
    const T corrected = old.lo + total;
    const T hi = old.hi + corrected;
    return {hi, order::rounding_error(old.hi, corrected, hi)};
  }

  using block = order::sklansky_block<T>;

  struct cursor {
    carry groups;
    T tiles;
    T blocks;
    block own;

    UPSWEEP_DEVICE cursor(const sum_form&, const history<sum_form>& past)
        : groups(past.groups ? *past.groups : start(-T(0))),
          tiles(past.tiles ? *past.tiles : -T(0)),
          blocks(past.blocks ? *past.blocks : -T(0)) {}

    UPSWEEP_DEVICE T output(T in_tile) const { return groups.hi + (groups.lo + (tiles + in_tile)); }
    // At the start of a group this is hi + lo, which rounds to hi.
    UPSWEEP_DEVICE T previous(const sum_form&) const { return output(blocks); }
    UPSWEEP_DEVICE T push(const sum_form& form, T input, unsigned i) {
      return output(blocks + own.push(form, input, i));
    }
  };
};

/// order::serial_block.
template <class T>
struct running_block {
  maybe<T> prefix;

  template <class Algebra>
  UPSWEEP_DEVICE T push(const Algebra& algebra, const T& input, unsigned) {
    prefix = detail::join(algebra, prefix, input);
    return *prefix;
  }
};

/// join(), again and again with one `left`.
template <class Algebra, class T = typename Algebra::partial_type>
struct onto {
  UPSWEEP_DEVICE T operator()(const maybe<T>& left, const T& right) {
    return detail::join(Algebra{}, left, right);
  }
};

/// The weight is the costly part, and stays while the peak does.
template <class T>
struct onto<order::log_sum_algebra<double>, T> {
  using algebra = order::log_sum_algebra<double>;
  maybe<double> peak;
  double weight = 0;

  UPSWEEP_DEVICE T operator()(const maybe<T>& left, const T& right) {
    if (!left) return right;
    if (!peak || *peak != right.peak) weight = algebra::weigh((*left).peak, right.peak);
    peak = right.peak;
    return algebra::merge(*left, right, weight);
  }
};

template <class Form>
struct unscaled_product;

/// order::nested, on values of T.
template <class T, class Order>
struct nested_form {
  using value = T;
  using algebra = typename Order::algebra;
  using partial = typename Order::partial_type;
  using carry = partial;
  using shortcut = std::conditional_t<std::same_as<partial, order::scaled<double>>,
                                      unscaled_product<nested_form>, void>;
  static constexpr bool exact = false;

  UPSWEEP_DEVICE static partial combine(const partial& a, const partial& b) {
    return Order::combine(a, b);
  }
  UPSWEEP_DEVICE static carry start(T init) { return algebra::lift(init); }
  UPSWEEP_DEVICE carry after(const maybe<carry>& before, const partial& total) const {
    return detail::join(*this, before, total);
  }

  struct block {
    using grouping = typename algebra::block_type;
    static constexpr bool serial = std::same_as<grouping, order::serial_block<partial>>;
    std::conditional_t<serial, running_block<partial>, grouping> prefixes;

    UPSWEEP_DEVICE partial push(const nested_form&, T input, unsigned i) {
      return prefixes.push(algebra{}, algebra::lift(input), i);
    }
  };

  struct cursor {
    const history<nested_form>& past;
    block own;
    onto<algebra> after_tiles;
    onto<algebra> after_groups;

    UPSWEEP_DEVICE cursor(const nested_form&, const history<nested_form>& from) : past(from) {}

    UPSWEEP_DEVICE T previous(const nested_form&) const {
      const maybe<partial> in_group = detail::join(algebra{}, past.tiles, past.blocks);
      return static_cast<T>(algebra::lower(*detail::join(algebra{}, past.groups, in_group)));
    }

    UPSWEEP_DEVICE T push(const nested_form& form, T input, unsigned i) {
      const partial in_tile = detail::join(algebra{}, past.blocks, own.push(form, input, i));
      const partial in_group = after_tiles(past.tiles, in_tile);
      return static_cast<T>(algebra::lower(after_groups(past.groups, in_group)));
    }
  };
};

/// Scaling by a power of two changes no rounding, so a block whose products stay normal needs no
/// exponents of its own.
template <class Form>
struct unscaled_product {
  using value = typename Form::value;
  using partial = typename Form::partial;

  UPSWEEP_DEVICE static bool admits(value x) {
    const value size = std::fabs(x);
    return size <= value(0x1p60) && (size >= value(0x1p-60) || size == 0);
  }

  UPSWEEP_DEVICE static double combine(double a, double b) { return order::times(a, b); }

  struct block {
    order::sklansky_block<double> prefixes;

    UPSWEEP_DEVICE partial push(const Form&, value input, unsigned i) {
      const double prefix = prefixes.push(unscaled_product{}, input, i);
      return i == block_size - 1 ? order::split(prefix) : partial{prefix, 0};
    }
  };

  struct cursor : Form::cursor {
    double factors[5] = {1, 1, 1};  // of the blocks, tiles and groups; then their scale, in two
    order::sklansky_block<double> prefixes;

    UPSWEEP_DEVICE cursor(const Form& form, const history<Form>& from) : Form::cursor(form, from) {
      if (from.blocks) factors[0] = (*from.blocks).mantissa;
      if (from.tiles) factors[1] = (*from.tiles).mantissa;
      if (from.groups) factors[2] = (*from.groups).mantissa;
      const std::int64_t exponent =
          (*from.blocks).exponent + (*from.tiles).exponent + (*from.groups).exponent;
      // Where the first of the two rounds or is clamped, the result is 0 or infinite anyway.
      factors[3] = order::power_of_two(normal(exponent - normal(exponent)));
      factors[4] = order::power_of_two(normal(exponent));
    }

    UPSWEEP_DEVICE static std::int64_t normal(std::int64_t exponent) {
      return -least<std::int64_t>(-least<std::int64_t>(exponent, 1023), 1022);
    }

    UPSWEEP_DEVICE value push(const Form&, value input, unsigned i) {
      double product = prefixes.push(unscaled_product{}, input, i);
      UPSWEEP_UNROLL(5)
      for (const double factor : factors) product = combine(factor, product);
      return static_cast<value>(product);
    }
  };
};

/// An operator on values as they are, with its calls checked by nvcc. Carries are values too.
template <class T, class Op>
struct plain_form {
  using value = T;
  using partial = T;
  using carry = T;
  using block = running_block<T>;

  Op op;

  UPSWEEP_DEVICE T combine(const T& a, const T& b) const { return detail::invoke(op, a, b); }
  UPSWEEP_DEVICE static T start(const T& init) { return init; }
  UPSWEEP_DEVICE T after(const maybe<T>& before, const T& total) const {
    return detail::join(*this, before, total);
  }
};

/// order::tiled, with a user's operator.
template <class T, class Op>
struct tiled_form : plain_form<T, Op> {
  static constexpr bool exact = false;

  struct cursor {
    const history<tiled_form>& past;
    maybe<T> before_tile;
    maybe<T> before_block;
    running_block<T> own;

    UPSWEEP_DEVICE cursor(const tiled_form& form, const history<tiled_form>& from)
        : past(from),
          before_tile(detail::join(form, from.groups, from.tiles)),
          before_block(detail::join(form, before_tile, from.blocks)) {}

    UPSWEEP_DEVICE T previous(const tiled_form&) const { return *before_block; }

    UPSWEEP_DEVICE T push(const tiled_form& form, const T& input, unsigned i) {
      T total = own.push(form, input, i);
      maybe<T> before = before_block;
      if (i == block_size - 1) {  // the total of the largest unit that ends here
        total = detail::join(form, past.blocks, total);
        before = before_tile;
        if (past.ends_tile) {
          total = detail::join(form, past.tiles, total);
          before = past.groups;
        }
      }
      return detail::join(form, before, total);
    }
  };
};

/// order::any.
template <class T, class Op>
struct exact_form : plain_form<T, Op> {
  static constexpr bool exact = true;

  /// For the block scan of the totals, which are lifted already.
  UPSWEEP_DEVICE T operator()(const T& a, const T& b) const { return this->combine(a, b); }

  struct cursor : running_block<T> {
    UPSWEEP_DEVICE cursor(const exact_form& form, const history<exact_form>& past)
        : running_block<T>{
              detail::join(form, detail::join(form, past.groups, past.tiles), past.blocks)} {}

    UPSWEEP_DEVICE T previous(const exact_form&) const { return *this->prefix; }
  };
};

/// The form of the order that a CPU scan of T with `op` follows.
template <class T, class Op>
auto form_of(const Op& op) {
  static_assert(!complex_number<T> && !std::same_as<T, long double>,
                "upsweep: a device has no arithmetic on std::complex or long double");
  using Canonical = canonical_t<Op, T>;
  using Order = order::order_of<T, Canonical>;
  if constexpr (Order::exact) {
    return exact_form<T, Canonical>{{canonical<T>(op)}};
  } else if constexpr (std::same_as<Order, order::sum<T>>) {
    return sum_form<T>{};
  } else if constexpr (requires { typename Order::algebra; }) {  // order::nested
    return nested_form<T, Order>{};
  } else {
    static_assert(std::same_as<Order, order::tiled<order::plain_algebra<T, Canonical>>>,
                  "upsweep: this order has no form for a device");
    return tiled_form<T, Canonical>{{canonical<T>(op)}};
  }
}

template <class T, class Op>
using form_t = decltype(form_of<T>(std::declval<Op>()));

}  // namespace upsweep::cuda::detail
