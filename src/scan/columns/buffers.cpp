// Runs a column kernel a piece at a time, through buffers: for other types, lifts, spaced columns,
// an exclusive scan in place, and a long output that the kernel cannot stream.
#include <cstdlib>

#include <upsweep/detail/simd/copy.hpp>

#include "scan/columns/column_set.hpp"

namespace upsweep::detail::column_driver {
namespace {

// The size of a buffer, unless a band is more, and of its rows at most. It stays in the level 1
// cache, and its rows are long enough for the processor to prefetch.
constexpr std::size_t piece_bytes = 4096;

// A transposed output is written down its columns, from pieces of this width, if it has as many
// rows.
constexpr std::size_t transposed_width = 16;

struct piece_size {
  std::size_t sheets;
  std::size_t rows;
  std::size_t width;
};

/// Calls `copy(distance in the array, count, distance in the buffer)` on runs that cover a piece.
void for_each_run(piece_size piece, panel_places array, panel_places buffer,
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

bool is_transposed(const column_set& set) {
  return std::abs(set.outputs.step) < std::abs(set.outputs.across) &&
         set.length >= transposed_width;
}

/// One panel, which is narrow enough for a buffer to hold a band.
template <class C>
class buffered_scan {
 public:
  buffered_scan(const column_kernel& kernel, const column_set& set, const source<C>& in,
                const sink<C>& out, const C* first)
      : kernel_(kernel),
        set_(set),
        in_(in),
        out_(out),
        first_(first),
        most_(greatest_piece(set)),
        buffer_size_((most_.sheets * most_.rows + 2) * set.width),
        state_lines_(lines_for(kernel.state_size(set.width * parts_in<C>))),
        room_(state_lines_ + lines_for(2 * buffer_size_ * sizeof(C))) {}

  void run() {
    const C* const x = set_.inputs.across == 1 ? in_.packed() : nullptr;
    const bool overwrites = out_.in_place && set_.exclusive;
    const bool staged = overwrites || (set_.streams && !set_.has_whole_lines<C>());
    C* const y = set_.outputs.across == 1 && !staged ? out_.packed() : nullptr;
    column_job job =
        set_.job<C>(x != nullptr ? set_.inputs.in(x) : in_buffer(set_.inputs).in(loaded()), {});
    job.state = room_.data();
    if (y != nullptr) {
      job.out = set_.outputs.in(y);
      align<C>(job, set_.streams);
    }
    for (std::size_t sheet = 0; sheet < set_.sheets; sheet += most_.sheets) {
      for (std::size_t row = 0; row < set_.length; row += most_.rows) {
        const piece_size piece{std::min(most_.sheets, set_.sheets - sheet),
                               std::min(most_.rows, set_.length - row), set_.width};
        const panel_places from = set_.inputs.from(sheet, row);
        const panel_places to = set_.outputs.from(sheet, row);
        if (x != nullptr) job.in = from.in(x);
        if (x == nullptr) load(piece, from);
        C* const target = y != nullptr ? y : scanned();
        const panel_places targets = y != nullptr ? to : in_buffer(to);
        if (set_.exclusive && row == 0) {
          fill_first_rows(target, targets, piece.sheets, piece.width, first_);
        }
        job.sheets = piece.sheets;
        job.first = row;
        job.last = std::min(row + piece.rows, job.length);
        if (job.first < job.last) {
          job.out = targets.from(0, set_.shift()).in(target);
          kernel_.run(job);
        }
        if (y != nullptr) continue;
        is_transposed(set_) ? store_columns(piece, to) : store_rows(piece, from, to);
        if (set_.exclusive && row + piece.rows < set_.length) {  // the next piece's first row
          std::copy_n(target + targets.from(0, piece.rows).start, piece.width,
                      target + targets.start);
        }
      }
    }
  }

 private:
  /// Whole sheets, or else whole bands.
  static piece_size greatest_piece(const column_set& set) {
    const std::size_t rows = std::max(piece_bytes / sizeof(C) / set.width, band_rows);
    if (rows < set.length) return {1, rows / band_rows * band_rows, set.width};
    return {std::min(rows / set.length, set.sheets), set.length, set.width};
  }

  C* loaded() { return reinterpret_cast<C*>(room_.data() + state_lines_); }
  C* scanned() { return loaded() + buffer_size_; }

  /// A buffer's rows run the way the array's do, with a spare one at each end.
  [[nodiscard]] panel_places in_buffer(const panel_places& array) const {
    const auto pitch = static_cast<std::ptrdiff_t>(most_.width);
    const auto sheet = static_cast<std::ptrdiff_t>(most_.rows * most_.width);
    return array.step < 0 ? panel_places{sheet, -pitch, sheet} : panel_places{pitch, pitch, sheet};
  }

  void load(piece_size piece, const panel_places& from) {
    for_each_run(piece, from, in_buffer(from), [&](auto at, std::size_t n, auto to) {
      for_each_spaced(in_, at, n, from.across, [&](auto& in, auto first, auto count, auto done) {
        in.copy(first, count, loaded() + to + done);
      });
    });
  }

  void store(const C* values, std::size_t n, std::ptrdiff_t at, std::ptrdiff_t apart) const {
    for_each_spaced(out_, at, n, apart, [&](auto& out, auto first, auto count, auto done) {
      out.write(first, count, values + done, set_.streams);
    });
  }

  /// A stream asks for the next piece's inputs as it goes, so that reads and writes overlap.
  void store_rows(piece_size piece, const panel_places& from, const panel_places& to) {
    const any_array& in = in_.array;
    const bool fetches = set_.streams && out_.packed() != nullptr && in.data != nullptr &&
                         in.type.size == sizeof(C) && from.across == 1 && from.step == to.step;
    const panel_places next =
        piece.rows < set_.length ? from.from(0, piece.rows) : from.from(piece.sheets, 0);
    for_each_run(piece, to, in_buffer(to), [&](auto at, std::size_t n, auto place) {
      if (!fetches) return store(scanned() + place, n, at, to.across);
      simd::copy_lines(out_.packed() + at, scanned() + place, n * sizeof(C), true,
                       in.beyond(next.start + at - to.start));
    });
  }

  /// The buffer of inputs is free by now, and takes each column in turn.
  void store_columns(piece_size piece, const panel_places& to) {
    const panel_places buffer = in_buffer(to);
    for (std::size_t s = 0; s < piece.sheets; ++s) {
      for (std::size_t j = 0; j < piece.width; ++j) {
        any_array(scanned() + buffer.from(s, 0, j).start, buffer.step)
            .load(0, piece.rows, loaded());
        store(loaded(), piece.rows, to.from(s, 0, j).start, to.step);
      }
    }
  }

  const column_kernel& kernel_;
  const column_set& set_;
  const source<C>& in_;
  const sink<C>& out_;
  const C* first_;
  piece_size most_;
  std::size_t buffer_size_;
  std::size_t state_lines_;
  line_room room_;
};

}  // namespace

template <class C>
void scan_through_buffers(const column_kernel& kernel, const column_set& set, const source<C>& in,
                          const sink<C>& out, const C* first) {
  const std::size_t most = is_transposed(set) ? transposed_width
                           : set.streams      ? set.width
                                              : piece_bytes / sizeof(C);
  for (std::size_t column = 0; column < set.width; column += most) {
    column_set some = set;
    some.inputs = set.inputs.from(0, 0, column);
    some.outputs = set.outputs.from(0, 0, column);
    some.width = std::min(most, set.width - column);
    buffered_scan<C>(kernel, some, in, out, first).run();
  }
  if (set.streams) simd::finish_streaming();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define UPSWEEP_INSTANTIATE(unused, C)                                                          \
  template void scan_through_buffers(const column_kernel&, const column_set&, const source<C>&, \
                                     const sink<C>&, const C*);
// NOLINTEND(bugprone-macro-parentheses)
UPSWEEP_COMPUTE_TYPES(UPSWEEP_INSTANTIATE, , )
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::detail::column_driver
