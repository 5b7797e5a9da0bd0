// Rows that lie end to end and fit a vector, as many to a vector as will go. Each level of the
// Sklansky network is one permutation and one masked step, whatever the rows' length and direction.
// Only AVX-512 has both at full speed.
// Included once for each instruction set, after <hwy/highway.h> and forms-inl.hpp.

#include <array>

#include "scan/segments/batch.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// The longest row of C that is packed, or 0.
template <class Op, class C>
constexpr std::size_t packed_length = widest_bytes > usual_bytes&& vectorises<Op, C>
                                          ? widest_bytes / sizeof(C)
                                          : 0;

template <class Form>
class packed_rows {
  using C = typename Form::value_type;
  using E = typename Form::stored_type;
  using D = typename Form::D;
  using V = typename Form::V;
  using I = hwy::MakeSigned<C>;
  using DI = hn::RebindToSigned<D>;
  using indices = decltype(hn::IndicesFromVec(D(), hn::Zero(DI())));

  static constexpr std::size_t width = Form::width;

  struct packing {
    I column[width];   // of each lane, in the order of memory
    std::size_t used;  // the lanes that whole rows fill
  };

  /// For each length. Dividing would take as long as a small call.
  static constexpr auto packings = [] {
    std::array<packing, width + 1> all{};
    for (std::size_t length = 1; length <= width; ++length) {
      for (std::size_t i = 0; i < width; ++i) all[length].column[i] = static_cast<I>(i % length);
      all[length].used = width / length * length;
    }
    return all;
  }();

  static HWY_INLINE auto all(std::ptrdiff_t value) { return hn::Set(DI(), static_cast<I>(value)); }

  /// Lanes that take no part may name any other.
  static HWY_INLINE indices wrapped(hn::Vec<DI> lane) {
    return hn::IndicesFromVec(D(), hn::And(lane, all(width - 1)));
  }

 public:
  /// A detail::row_kernel, for rows that fit a vector. It applies `init` last.
  static HWY_FLATTEN HWY_NOINLINE bool scan(const detail::row_batch<E, C>& rows) {
    const auto length = static_cast<std::ptrdiff_t>(rows.length);
    if (rows.in.across != length || rows.out.across != length) return false;
    const auto column = hn::LoadU(DI(), packings[rows.length].column);
    const auto row_start = hn::Sub(hn::Iota(DI(), 0), column);
    // From a column to its position in the scan, and back.
    const auto facing = [&](std::ptrdiff_t step, hn::Vec<DI> v)
                            HWY_ATTR { return step > 0 ? v : hn::Sub(all(length - 1), v); };
    const auto lane_at = [&](hn::Vec<DI> position) HWY_ATTR {
      return wrapped(hn::Add(row_start, facing(rows.in.step, position)));
    };

    const auto position = facing(rows.in.step, column);
    // The level that joins the total of each `half` to the one after it.
    const auto level = [&](std::ptrdiff_t half) HWY_ATTR {
      const indices left = lane_at(hn::Sub(hn::And(position, all(-half)), all(1)));
      const auto joins = hn::RebindMask(D(), hn::TestBit(position, all(half)));
      return [left, joins](V v) HWY_ATTR {
        return hn::IfThenElse(joins, Form::combine(hn::TableLookupLanes(v, left), v), v);
      };
    };
    const auto ones = level(1), twos = level(2), fours = level(4), eights = level(8);

    const bool has_init = rows.init != nullptr, exclusive = rows.opening != nullptr;
    const bool moves = exclusive || rows.in.step != rows.out.step;
    const auto source = hn::Sub(facing(rows.out.step, column), all(exclusive ? 1 : 0));
    const indices outputs = lane_at(source);
    const auto opens = hn::RebindMask(D(), hn::Lt(source, all(0)));
    const V init = Form::all(has_init ? *rows.init : C());
    const V opening = Form::all(exclusive ? *rows.opening : C());

    const auto scanned = [&](V v) HWY_ATTR {
      v = ones(v);
      if (length > 2) v = twos(v);
      if (length > 4) v = fours(v);
      if (width > 8 && length > 8) v = eights(v);
      if (has_init) v = Form::combine(init, v);
      return moves ? hn::IfThenElse(opens, opening, hn::TableLookupLanes(v, outputs)) : v;
    };
    each_vector(rows.in.lowest(length), rows.out.lowest(length), rows.count * rows.length,
                packings[rows.length].used, scanned);
    return true;
  }

 private:
  /// A vector's spare lanes are overwritten by the next, which is therefore read first.
  template <class Scan>
  static HWY_INLINE void each_vector(const E* in, E* out, std::size_t n, std::size_t used,
                                     const Scan& scan) {
    const typename Form::stored stored;
    const auto first = [&](std::size_t count) HWY_ATTR { return hn::FirstN(stored, count); };
    const auto load_end = [&](std::size_t at) HWY_ATTR {
      return Form::widen(hn::MaskedLoad(first(std::min(n - at, used)), stored, in + at));
    };
    V next = load_end(0);
    std::size_t at = 0;
    for (; at + used + width <= n; at += used) {
      const V v = scan(next);
      prefetch_ahead(in + at);
      next = Form::load(in + at + used);
      Form::store(v, out + at);
    }
    for (; at < n; at += used) {
      const V v = scan(next);
      if (at + used < n) next = load_end(at + used);
      hn::BlendedStore(Form::narrow(v), first(std::min(n - at, used)), stored, out + at);
    }
  }
};

/// Whether it took the rows, as a detail::row_kernel for Op does.
template <class Op, class E, class C>
HWY_INLINE bool scan_packed([[maybe_unused]] const detail::row_batch<E, C>& rows) {
  if constexpr (packed_length<Op, C> != 0) {
    using form = in_vectors<vector_operator<Op, C>, C, E, widest_bytes>;
    return rows.length <= packed_length<Op, C> && packed_rows<form>::scan(rows);
  }
  return false;
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
