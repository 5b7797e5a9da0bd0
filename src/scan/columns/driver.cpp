// Runs a column kernel on a panel: on the caller's memory if it can, and otherwise a piece at a
// time through buffers.
#include <upsweep/detail/scan/columns.hpp>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/scan/engine.hpp>
#include <upsweep/detail/simd/copy.hpp>

#include "scan/columns/job.hpp"

namespace upsweep::detail {
namespace {

using simd::band_rows;
using simd::cache_line;
using simd::column_job;
using simd::column_kernel;
using simd::row_array;

// From this many bytes in a row, aligned stores repay a ragged edge before them.
constexpr std::size_t wide_row_bytes = 1024;

// The size of a buffer, unless a band is more, and of its rows at most. It stays in the level 1
// cache, and its rows are long enough for the processor to prefetch.
constexpr std::size_t piece_bytes = 4096;

template <class C>
constexpr std::size_t parts_in = sizeof(C) / sizeof(part_t<C>);

/// Memory that starts a cache line, and needs no heap unless it is large.
class column_room {
 public:
  explicit column_room(std::size_t bytes) {
    if (bytes > sizeof own_) heap_.reset(new line[bytes / cache_line + 1]);
  }
  char* data() { return (heap_ ? heap_.get() : own_)->bytes; }

 private:
  struct alignas(cache_line) line {
    char bytes[cache_line];
  };

  std::unique_ptr<line[]> heap_;
  line own_[(std::size_t{14} << 10) / cache_line];
};

/// Rows of a panel's elements, by their distances from the start of some array.
struct row_places {
  std::ptrdiff_t start;
  std::ptrdiff_t step;
  std::ptrdiff_t between;
  std::ptrdiff_t across = 1;

  [[nodiscard]] row_places from(std::size_t sheet, std::size_t row, std::size_t column = 0) const {
    const auto as_signed = [](std::size_t n) { return static_cast<std::ptrdiff_t>(n); };
    return {start + as_signed(sheet) * between + as_signed(row) * step + as_signed(column) * across,
            step, between, across};
  }

  template <class E>
  [[nodiscard]] row_array in(const E* array) const {
    constexpr std::ptrdiff_t size = sizeof(E);
    return {reinterpret_cast<char*>(const_cast<E*>(array + start)), step * size, between * size};
  }
};

struct panel_size {
  std::size_t sheets;
  std::size_t rows;
  std::size_t width;
};

/// Calls `copy(distance in the array, count, distance in the buffer)` on runs that cover a piece.
void for_each_run(panel_size piece, row_places array, row_places buffer,
                  function_ref<void(std::ptrdiff_t, std::size_t, std::ptrdiff_t)> copy) {
  const bool joins_rows = array.across == 1 && array.step == buffer.step;
  const bool joins_sheets = joins_rows && array.between == buffer.between;
  const std::size_t rows = joins_rows ? piece.rows : 1;
  const std::size_t sheets = joins_sheets ? piece.sheets : 1;
  const std::size_t lowest = array.step < 0 ? rows - 1 : 0;
  for (std::size_t s = 0; s < piece.sheets; s += sheets) {
    for (std::size_t r = lowest; r < piece.rows; r += rows) {
      copy(array.from(s, r).start, sheets * rows * piece.width, buffer.from(s, r).start);
    }
  }
}

/// Calls `copy(port, first, count, those done)` for `n` elements of a source or a sink that are
/// `across` apart from distance `at` on: at once if it is an array, and otherwise one by one.
template <class Port, class Copy>
void for_each_spaced(Port port, std::ptrdiff_t at, std::size_t n, std::ptrdiff_t across,
                     const Copy& copy) {
  std::size_t count = n;
  if (port.array.data != nullptr) {
    port.array = {port.array.address(at), port.array.type, across};
    at = 0;
  } else if (across != 1) {
    count = 1;
  }
  for (std::size_t done = 0; done < n; done += count, at += across) copy(port, at, count, done);
}

/// What a kernel is to scan.
struct column_set {
  row_places inputs;
  row_places outputs;
  std::size_t sheets;
  std::size_t length;
  std::size_t width;
  bool exclusive;
  bool streams;  // whether the output should bypass the cache

  /// An exclusive scan is the inclusive one of all rows but the last, written a row further on.
  [[nodiscard]] std::size_t shift() const { return exclusive ? 1 : 0; }

  /// A complex number is two columns.
  template <class C>
  [[nodiscard]] column_job job(row_array in, row_array out, const C* init) const {
    const auto* even = reinterpret_cast<const part_t<C>*>(init);
    const auto* odd = init != nullptr ? even + parts_in<C> - 1 : even;
    const std::size_t rows = length - shift();
    return {in, out, width * parts_in<C>, sheets, 0, rows, rows, {even, odd}, nullptr};
  }

  /// Whether every row of the output starts at the same place in a unit of `bytes`.
  template <class E>
  [[nodiscard]] bool keeps_phase(std::size_t bytes) const {
    return (outputs.step | outputs.between) * sizeof(E) % bytes == 0;
  }
};

template <class E, class C>
void fill_first_rows(E* array, row_places rows, std::size_t sheets, std::size_t width,
                     const C* value) {
  for (std::size_t s = 0; s < sheets; ++s) {
    std::fill_n(array + rows.from(s, 0).start, width, static_cast<E>(*value));
  }
}

/// Runs a kernel on the caller's memory. An exclusive scan must not be in place.
template <class E, class C>
[[gnu::always_inline]] inline void scan_in_situ(const column_kernel& kernel, const column_set& set,
                                                const E* x, E* y, const C* init, const C* first) {
  column_job job = set.job(set.inputs.in(x), set.outputs.from(0, set.shift()).in(y), init);
  const bool one_band = job.length <= band_rows && init == nullptr && !set.streams;
  column_room state(one_band ? 0 : kernel.state_size(job.width));
  job.state = state.data();
  if (set.exclusive) fill_first_rows(y, set.outputs, set.sheets, set.width, first);
  if (set.width * sizeof(E) >= wide_row_bytes &&
      reinterpret_cast<std::uintptr_t>(y) % sizeof(E) == 0) {
    if (set.keeps_phase<E>(cache_line / 2)) {
      job.head = simd::elements_to_line(y + set.outputs.start) * parts_in<C>;
    }
    if (set.streams && set.keeps_phase<E>(cache_line)) {
      job.ahead = job.length <= band_rows ? simd::prefetch_distance / 2
                                          : std::ptrdiff_t{band_rows} * job.in.step;
    }
  }
  kernel.run(job);
  if (set.streams) simd::finish_streaming();
}

/// The kernel for Op on elements of E. A complex sum is the sums of its parts.
template <class Op, class E>
const column_kernel& kernel_on() {
  if constexpr (exact_on<Op, E>) {
    return *simd::exact_columns<Op, E>();
  } else {
    return *simd::rounding_columns<Op, std::conditional_t<std::same_as<Op, plus>, part_t<E>, E>>();
  }
}

/// One panel of a call that computes in C.
template <class C>
struct column_scan {
  const slice_set& slices;
  const panel& part;
  const column_call<C>& call;

  template <class E>
  [[nodiscard]] column_set columns() const {
    const std::size_t bytes = slices.count * slices.length * sizeof(E);
    return {{part.start.in[0], slices.step.in[0], slices.between.in[0], slices.across.in[0]},
            {part.start.out, slices.step.out, slices.between.out, slices.across.out},
            part.sheets,
            slices.length,
            part.width,
            call.first != nullptr,
            !call.out.in_place && slices.across.out == 1 &&
                bypasses_cache(bytes, slices.width * sizeof(E))};
  }

  void scan_pieces(const column_kernel& kernel, const column_set& set) const {
    const std::size_t length = set.length;
    const std::size_t width = set.width;
    const std::size_t most_rows = std::max(piece_bytes / sizeof(C) / width, band_rows);
    const std::size_t rows = length <= most_rows ? length : most_rows / band_rows * band_rows;
    const std::size_t sheets = std::clamp<std::size_t>(most_rows / length, 1, part.sheets);

    // A buffer's rows run the way the array's do, with a spare one at each end.
    const std::size_t buffer_size = (sheets * rows + 2) * width;
    const auto buffer_for = [&](const row_places& array) {
      const auto pitch = static_cast<std::ptrdiff_t>(width);
      const auto sheet = static_cast<std::ptrdiff_t>(rows * width);
      return array.step < 0 ? row_places{sheet, -pitch, sheet} : row_places{pitch, pitch, sheet};
    };
    const std::size_t state_size = kernel.state_size(width * parts_in<C>) / cache_line * cache_line;
    column_room room(state_size + cache_line + 2 * buffer_size * sizeof(C));
    C* const loaded = reinterpret_cast<C*>(room.data() + state_size + cache_line);
    C* const scanned = loaded + buffer_size;
    const row_places in_buffer = buffer_for(set.inputs);
    const row_places out_buffer = buffer_for(set.outputs);

    const C* const x = set.inputs.across == 1 ? call.in.packed() : nullptr;
    C* const y = (call.out.in_place && set.exclusive) || set.outputs.across != 1
                     ? nullptr
                     : call.out.packed();
    const bool bypass_cache = set.streams;
    const auto load = [&](std::ptrdiff_t at, std::size_t n, std::ptrdiff_t to) {
      for_each_spaced(call.in, at, n, set.inputs.across,
                      [&](auto& in, auto first, auto count, auto done) {
                        in.copy(first, count, loaded + to + done);
                      });
    };
    const auto store = [&](std::ptrdiff_t at, std::size_t n, std::ptrdiff_t from) {
      for_each_spaced(call.out, at, n, set.outputs.across,
                      [&](auto& out, auto first, auto count, auto done) {
                        out.write(first, count, scanned + from + done, bypass_cache);
                      });
    };

    column_job job = set.job({}, {}, call.init);
    job.state = room.data();
    for (std::size_t sheet = 0; sheet < part.sheets; sheet += sheets) {
      for (std::size_t row = 0; row < length; row += rows) {
        const panel_size piece{std::min(sheets, part.sheets - sheet), std::min(rows, length - row),
                               width};
        const row_places from = set.inputs.from(sheet, row);
        const row_places to = set.outputs.from(sheet, row);
        if (x == nullptr) for_each_run(piece, from, in_buffer, load);
        C* const target = y != nullptr ? y : scanned;
        const row_places targets = y != nullptr ? to : out_buffer;
        if (set.exclusive && row == 0)
          fill_first_rows(target, targets, piece.sheets, width, call.first);
        job.sheets = piece.sheets;
        job.first = row;
        job.last = std::min(row + piece.rows, job.length);
        if (job.first < job.last) {
          job.in = x != nullptr ? from.in(x) : in_buffer.in(loaded);
          job.out = targets.from(0, set.shift()).in(target);
          kernel.run(job);
        }
        if (y != nullptr) continue;
        for_each_run(piece, to, out_buffer, store);
        if (set.exclusive && row + rows < length) {
          std::copy_n(scanned + out_buffer.from(0, rows).start, width, scanned + out_buffer.start);
        }
      }
    }
    if (bypass_cache) simd::finish_streaming();
  }

  [[gnu::noinline]] void scan_through_buffers(const column_kernel& kernel) const {
    const column_set all = columns<C>();
    const std::size_t most = all.streams ? all.width : piece_bytes / sizeof(C);
    for (std::size_t column = 0; column < all.width; column += most) {
      column_set some = all;
      some.inputs = all.inputs.from(0, 0, column);
      some.outputs = all.outputs.from(0, 0, column);
      some.width = std::min(most, all.width - column);
      scan_pieces(kernel, some);
    }
  }

  /// Whether it did, which needs both arrays to be of E.
  template <class E>
  [[gnu::noinline]] bool try_in_situ(const column_kernel& kernel) const {
    const E* const x = call.in.array.template as<E>();
    E* const y = call.out.array.template as<E>();
    if (x == nullptr || y == nullptr || call.in.lift != nullptr) return false;
    if (slices.across.in[0] != 1 || slices.across.out != 1) return false;
    if (call.out.in_place && call.first != nullptr) return false;
    scan_in_situ(kernel, columns<E>(), x, y, call.init, call.first);
    return true;
  }
};

template <class C, class E>
[[gnu::noinline]] bool scan_small(const column_kernel& kernel, const layout& in, const E* x,
                                  const layout& out, E* y, std::size_t scanned, const E* init,
                                  bool exclusive) {
  if (!in.row_major || !out.row_major || in.shape.size() != out.shape.size()) return false;
  std::size_t outer = 1;
  for (std::size_t k = 0; k < out.shape.size(); ++k) {
    if (in.shape[k] != out.shape[k]) return false;
    if (k < scanned) outer *= out.shape[k];
  }
  const std::size_t length = out.shape[scanned];
  if (length < 2 || out.count == 0 || (exclusive && init == nullptr)) return false;
  if (!apart(byte_range_of(x, out.count), byte_range_of(y, out.count)) && (x != y || exclusive)) {
    return false;
  }
  [[maybe_unused]] const arithmetic_scope<C> scope;
  const C initial = init != nullptr ? *init : C();
  const std::ptrdiff_t width = out.strides[scanned];
  const row_places rows{0, width, width * static_cast<std::ptrdiff_t>(length)};
  scan_in_situ(kernel,
               {rows, rows, outer, length, static_cast<std::size_t>(width), exclusive, false}, x, y,
               init != nullptr ? &initial : nullptr, &initial);
  return true;
}

}  // namespace

template <class Op, class C>
void scan_columns(const slice_set& slices, const panel& part, const column_call<C>& call) {
  if constexpr (has_kernel<Op, C>) {
    [[maybe_unused]] const arithmetic_scope<C> scope;
    const column_scan<C> scan{slices, part, call};
    if constexpr (std::same_as<Op, multiplies> && std::same_as<C, double>) {
      if (scan.template try_in_situ<float>(kernel_on<Op, float>())) return;
    }
    const column_kernel& kernel = kernel_on<Op, C>();
    if (!scan.template try_in_situ<C>(kernel)) scan.scan_through_buffers(kernel);
  }
}

template <class Op, class E>
bool scan_small_columns(const layout& in, const E* x, const layout& out, E* y, std::size_t scanned,
                        const E* init, bool exclusive) {
  if constexpr (std::same_as<canonical_t<Op, E>, Op> && scans_in_situ<Op, E, E, E>) {
    if constexpr (std::same_as<E, float> || has_kernel<Op, E>) {
      return scan_small<compute_t<Op, E>>(kernel_on<Op, E>(), in, x, out, y, scanned, init,
                                          exclusive);
    }
  }
  return false;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, C)                                                              \
  template void scan_columns<Op>(const slice_set&, const panel&, const column_call<C>&);        \
  template bool scan_small_columns<Op>(const layout&, const C*, const layout&, C*, std::size_t, \
                                       const C*, bool);
// NOLINTEND(bugprone-macro-parentheses)
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::detail
