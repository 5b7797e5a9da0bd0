// A slice in the first tile of a sum or of a real product, where
//   y = init op (run op prefix).
// `prefix` is that of a Sklansky block, and `run` is the total of the blocks before it.
// Included once for each instruction set, after <hwy/highway.h>.

#include <cstring>

#include "scan/segments/batch-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// order::sklansky_block, on vectors that hold `Width` elements of the block.
template <class Form, std::size_t Width>
struct sklansky_vectors {
  using V = typename Form::V;

  V left_half[order::block_levels];

  HWY_INLINE explicit sklansky_vectors(V unused) : left_half{unused, unused, unused, unused} {}

  /// Takes the prefixes within the vector at `index`, and returns those within the block.
  HWY_INLINE V push(V prefix, std::size_t index) {
#pragma GCC unroll 4
    for (std::size_t level = 0; level < order::block_levels; ++level) {
      const std::size_t half = std::size_t{1} << level;
      if (half < Width) continue;
      if ((index & half) != 0) {
        prefix = Form::combine(left_half[level], prefix);
      } else if (order::ends(half, index + Width - 1)) {
        left_half[level] = Width > 1 ? Form::last(prefix) : prefix;
      }
    }
    return prefix;
  }
};

/// A block of each row of a row_group. `map` turns its prefixes into outputs.
template <class Form>
class lanes_block {
  using V = typename Form::V;

 public:
  HWY_INLINE lanes_block() : network_(Form::all(0)) {}

  /// Takes the whole squares among `left` columns from `at`. After a whole block, returns its
  /// total.
  template <class Group, class Map>
  HWY_INLINE V take_squares(Group& rows, std::size_t at, std::size_t left, const Map& map) {
    V prefix = Form::all(0);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < order::block_size; i += Group::side) {
      if (i + Group::side > left) return Form::all(0);
      auto values = rows.load(at + i);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Group::side; ++k) {
        values.column[k] = map(prefix = network_.push(values.column[k], i + k));
      }
      rows.store(at + i, values);
    }
    return prefix;
  }

  template <class Group, class Map>
  HWY_INLINE void finish(Group& rows, const Map& map) {
    rows.finish([&](V column, std::size_t j) HWY_ATTR {
      return map(network_.push(column, Group::side == 2 ? j & ~std::size_t{1} : j));
    });
  }

 private:
  sklansky_vectors<Form, 1> network_;
};

/// A Scan for scan_in_lanes(), for rows of at most a block and no `init`, which need no carry.
template <class Form>
struct one_block_scan {
  explicit one_block_scan(const void* /*init*/) {}

  template <class Group>
  HWY_INLINE void lanes(Group& rows, std::size_t length) const {
    const auto as_it_is = [](typename Form::V prefix) HWY_ATTR { return prefix; };
    lanes_block<Form> block;
    block.take_squares(rows, 0, length, as_it_is);
    block.finish(rows, as_it_is);
  }
};

/// A Scan for scan_batch() and scan_in_lanes(). `Carry<Form>` is made from `init`, and has:
///   neutral()        a run that changes nothing;
///   output(partial)  what a partial of the tile becomes;
///   tidy(run)        a step between blocks, which may move some of `run` into the carry.
template <template <class> class Carry, class Form>
class blockwise_scan {
  using V = typename Form::V;
  using E = typename Form::stored_type;
  static constexpr std::size_t width = Form::width, size = order::block_size;

 public:
  HWY_INLINE explicit blockwise_scan(const typename Form::value_type* init) : start_(init) {}

  HWY_INLINE void vectors(const E* in, E* out, std::size_t n) const {
    V run = scan_block<true>(start_, neutral(), in, out, n);
    if (n <= size) return;
    Carry<Form> carry = start_;
    for (std::size_t i = size; i < n; i += size) {
      carry.tidy(run);
      run = scan_block<false>(carry, run, in + i, out + i, n - i);
    }
  }

  /// The last block goes through a copy.
  HWY_INLINE void exactly(const E* in, E* out, std::size_t n) const {
    Carry<Form> carry = start_;
    V run = neutral();
    const std::size_t whole = n / size * size;
    detail::scratch<E, size> room;
    E* const copy = room.values;
    Form::store(run, copy + (n - whole) / width * width);
    copy_few(in + whole, copy, n - whole);
    for (std::size_t i = 0; i < n; i += size) {
      carry.tidy(run);
      run = scan_block<false>(carry, run, i < whole ? in + i : copy, i < whole ? out + i : copy,
                              n - i);
    }
    copy_few(copy, out + whole, n - whole);
  }

  template <class Group>
  HWY_INLINE void lanes(Group& rows, std::size_t length) const {
    Carry<Form> carry = start_;
    V run = neutral();
    lanes_block<Form> block;
    const auto carried = [&](V v) HWY_ATTR { return carry.output(Form::combine(run, v)); };
    for (std::size_t at = 0;; at += size) {
      const V total = block.take_squares(rows, at, length - at, carried);
      if (length - at <= size) break;
      carry.tidy(run = Form::combine(run, total));
    }
    block.finish(rows, carried);
  }

 private:
  static HWY_INLINE V neutral() { return Form::all(Carry<Form>::neutral()); }

  /// Copies less than a block, without a call.
  static HWY_INLINE void copy_few(const E* from, E* to, std::size_t n) {
#pragma GCC unroll 4
    for (std::size_t piece = size / 2; piece > 0; piece /= 2) {
      const std::size_t at = n & ~(2 * piece - 1);
      if ((n & piece) != 0) std::memcpy(static_cast<void*>(to + at), from + at, piece * sizeof(E));
    }
  }

  /// Goes on until `left` elements are done. Returns the run after a whole block.
  template <bool First>
  static HWY_INLINE V scan_block(const Carry<Form>& carry, V run, const E* in, E* out,
                                 std::size_t left) {
    sklansky_vectors<Form, width> block(run);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < size; i += width) {
      if (i * sizeof(E) % cache_line == 0) prefetch_ahead(in + i);
      const V prefix = block.push(Form::prefixes(in + i), i);
      Form::store(carry.output(First ? prefix : Form::combine(run, prefix)), out + i);
      if (i + width == size) {
        return First ? Form::last(prefix) : Form::combine(run, Form::last(prefix));
      }
      if (i + width >= left) break;
    }
    return run;
  }

  Carry<Form> start_;
};

/// A detail::row_kernel, for an Op with this `neutral` value. A `plain_init` needs no scaling.
template <template <class> class Scan, class Form, class Op, class E, class C>
HWY_INLINE bool scan_blocks_in_lanes(const detail::row_batch<E, C>& rows, C neutral,
                                     bool plain_init) {
  if (plain_init && (scan_packed<Op>(rows) || scan_tiny_rows<Form, false>(rows, Op{}, neutral)))
    return true;
  if (rows.length < row_group<Form>::side) return false;
  return rows.init == nullptr && rows.length <= order::block_size
             ? scan_in_lanes<one_block_scan, Form>(rows)
             : scan_in_lanes<Scan, Form>(rows);
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
