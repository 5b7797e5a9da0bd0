#include "compositing/cell_store.hpp"

#include <algorithm>
#include <utility>

#include "compositing/arguments.hpp"

namespace upsweep::compositing {
namespace {

std::size_t bytes_for_cell(const partition& cells, std::size_t pixel_bytes) {
  return (packed_capacity(cells, pixel_bytes) + 63) / 64 * 64;
}

/// On two ranks, how far the band that is next to be searched is from the one being written.
std::size_t bands_read_ahead(bool gathers) { return gathers ? 3 : 1; }

/// Moves a bitmap up by `bits`, which is less than a word.
void shift_up(std::span<std::uint64_t> words, std::size_t bits) {
  if (bits == 0) return;
  std::uint64_t carried = 0;
  for (std::uint64_t& word : words)
    word = word << bits | std::exchange(carried, word >> (64 - bits));
}

}  // namespace

layer layer_of(const frame& request, const partition& whole, rectangle tile) {
  const rectangle drawn = request.drawn.value_or(rectangle{0, 0, whole.width(), whole.height()});
  const std::size_t given = input_size(request);
  if (given == 0 || drawn.width == 0 || drawn.height == 0) return {};
  const std::size_t left = std::max(drawn.x, tile.x), top = std::max(drawn.y, tile.y);
  const std::size_t right = std::min(drawn.x + drawn.width, tile.x + tile.width);
  const std::size_t bottom = std::min(drawn.y + drawn.height, tile.y + tile.height);
  if (left >= right || top >= bottom) return {};

  const bool is_cut_out = request.row_stride != 0 || given == drawn.width * drawn.height;
  const rectangle held = is_cut_out ? drawn : rectangle{0, 0, whole.width(), whole.height()};
  const std::size_t stride = request.row_stride != 0 ? request.row_stride : held.width;
  const const_planes first{request.pixels.data(),
                           request.what == operation::nearest ? request.depths.data() : nullptr};
  return {advanced(first, (top - held.y) * stride + left - held.x, color_bytes_of(request.format)),
          {left - tile.x, top - tile.y, right - left, bottom - top},
          stride};
}

void cell_store::reserve(const partition& cells, std::size_t pixel_bytes, std::size_t scratch) {
  pixel_bytes_ = pixel_bytes;
  std::size_t bytes = scratch * bytes_for_cell(cells, pixel_bytes);
  if (!memory_ || bytes > memory_->size()) {
    // Huge pages pay early, because MPI pins the pages of each message between processes.
    if (bytes > simd::huge_page / 4) bytes += -bytes % simd::huge_page;
    memory_.reset();  // first, so that both are never held
    memory_ = std::make_unique<simd::scratch_buffer>(bytes);
  }
  starts_.resize(std::max(starts_.size(), scratch));
  for (sparse_cell* cell : {&front_, &back_, &nothing_}) cell->clear(cells);
}

void cell_store::start(const frame& request, const layer& input, const partition& cells,
                       const pixel_rules& rules, bool gathers, frame_statistics& account) {
  cells_ = &cells;
  cell_bytes_ = bytes_for_cell(cells, pixel_bytes_);
  rules_ = rules;
  account_ = &account;
  far_depth_ = request.far_depth;
  input_ = input;
  nothing_.clear(cells);
  scattered_.start(rules);

  // The plane that is searched, if its bytes line up with the image's.
  const bool z_buffer = request.what == operation::nearest;
  const bool lines_up = input.drawn.width == cells.width() &&
                        input.drawn.height == cells.height() && input.row_stride == cells.width() &&
                        (!z_buffer || rules.color_bytes == sizeof(float));
  const auto* searched =
      z_buffer ? reinterpret_cast<const std::byte*>(input.pixels.depth) : input.pixels.color;
  const std::span plane(searched,
                        lines_up ? cells.width() * cells.height() * rules.color_bytes : 0);
  const std::size_t lead = bands_read_ahead(gathers) * cells.pixels_in_band() * rules.color_bytes;
  result_.start(request, cells, rules, plane.subspan(std::min(lead, plane.size())));
}

std::span<const std::byte> cell_store::outgoing(const collectives::step& send) {
  return {starts_[send.from.offset],
          packed_end(starts_[send.from.offset + send.count - 1], rules_)};
}

std::span<std::byte> cell_store::incoming(const collectives::step& receive) {
  return {home_of(receive.to), receive.count * cell_bytes_};
}

void cell_store::arrived(const collectives::step& receive, std::size_t /*bytes*/) {
  const std::byte* next = home_of(receive.to);
  for (std::size_t i = 0; i < receive.count; ++i) {
    starts_[receive.to.offset + i] = next;
    next = packed_end(next, rules_);
  }
}

void cell_store::produce(const collectives::step& step) {
  const double began = MPI_Wtime();
  const bool combines = step.what == collectives::action::combine;
  const bool packs = step.to.in == collectives::buffer::scratch;
  const sparse_cell& behind = combines ? back_ : nothing_;
  std::byte* next = packs ? home_of(step.to) : nullptr;
  for (std::size_t i = 0; i < step.count; ++i) {
    view(step.from + i, front_);
    if (combines) view(step.right + i, back_);
    if (packs) {
      starts_[step.to.offset + i] = next;
      next = pack(front_, behind, rules_, scattered_, next, account_->pixels_blended);
    } else {
      account_->pixels_blended += result_.write(step.to.offset + i, front_, behind);
    }
  }
  (packs ? account_->pixel_seconds : account_->output_seconds) += MPI_Wtime() - began;
}

void cell_store::view(collectives::place at, sparse_cell& cell) {
  cell.clear(*cells_);
  if (at.in == collectives::buffer::input) return view_input(at.offset, cell);
  view_packed(starts_[at.offset], rules_, cell);
}

void cell_store::view_input(std::size_t index, sparse_cell& cell) {
  cell.layers = 1;
  const rectangle& drawn = input_.drawn;
  std::size_t next = 0;
  cells_->for_each_strip(index, [&](strip s) {
    const std::size_t k = next++;
    const std::size_t left = std::max(s.x, drawn.x);
    const std::size_t right = std::min(s.x + s.width, drawn.x + drawn.width);
    if (left >= right || s.y < drawn.y || s.y >= drawn.y + drawn.height) return;
    sparse_strip& found = cell.strips[k];
    found.origin = left - s.x;
    found.pixels = advanced(input_.pixels, (s.y - drawn.y) * input_.row_stride + left - drawn.x,
                            rules_.color_bytes);
    const std::size_t skipped = found.origin / 64;
    const std::span words(&cell.drawn[k * found.words + skipped],
                          (right - s.x + 63) / 64 - skipped);
    rules_.find_drawn(found.pixels, right - left, far_depth_, words.data());
    shift_up(words, found.origin % 64);
    found.count = rules_.bitmaps.count(words.data(), words.size());
  });
}

}  // namespace upsweep::compositing
