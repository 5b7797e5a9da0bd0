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

/// A Scan for scan_batch(). `Carry<Form>` is made from `init`, and has:
///   neutral()        a run that changes nothing;
///   output(partial)  what a partial of the tile becomes;
///   idle()           whether that is the partial itself;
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

  HWY_INLINE void lanes(const row_group<Form>& rows) const {
    Carry<Form> carry = start_;
    V run = neutral(), prefix = run, output = run;
    sklansky_vectors<Form, 1> block(run);
    const auto carried = [&](V v) HWY_ATTR { return carry.output(Form::combine(run, v)); };
    for (std::size_t at = 0;; at += size) {
      const std::size_t left = rows.length - at;
      const bool bare = at == 0 && carry.idle();
#pragma GCC unroll 8
      for (std::size_t i = 0; i < size; i += 2) {
        if (i + 2 > left) break;
        rows.prefetch(at + i);
        const auto [first, second] = rows.load(at + i);
        V before = block.push(first, i);
        output = prefix = block.push(second, i + 1);
        if (!bare) before = carried(before), output = carried(prefix);
        rows.store(at + i, before, output);
      }
      if (left <= size) break;
      carry.tidy(run = Form::combine(run, prefix));
    }
    if (rows.length % 2 != 0) {  // the last column goes with the one before it
      const std::size_t last = rows.length - 1;
      rows.store(last - 1, output,
                 carried(block.push(rows.load(last - 1).right, last & (size - 2))));
    }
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

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
