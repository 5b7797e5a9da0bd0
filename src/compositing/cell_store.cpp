#include "compositing/cell_store.hpp"

#include <algorithm>

namespace upsweep::compositing {

void cell_store::reserve(const partition& cells, std::size_t pixel_bytes, std::size_t scratch) {
  cell_bytes_ = (packed_capacity(cells.pixels_in_cell(), pixel_bytes) + 63) / 64 * 64;
  if (std::size_t bytes = scratch * cell_bytes_; !memory_ || bytes > memory_->size()) {
    // Huge pages pay early, because MPI pins the pages of each message between processes.
    if (bytes > simd::huge_page / 4) bytes += -bytes % simd::huge_page;
    memory_.reset();  // first, so that both are never held
    memory_ = std::make_unique<simd::scratch_buffer>(bytes);
  }
  starts_.resize(std::max(starts_.size(), scratch));
  front_.runs.reserve(cells.pixels_in_cell() + 1);
  back_.runs.reserve(cells.pixels_in_cell() + 1);
}

void cell_store::start(const frame& request, const partition& cells, const pixel_rules& rules,
                       frame_statistics& account) {
  cells_ = &cells;
  rules_ = rules;
  account_ = &account;
  far_depth_ = request.far_depth;
  input_ = {request.pixels.data(),
            request.what == operation::nearest ? request.depths.data() : nullptr};
  drawn_ = request.pixels.empty()
               ? rectangle{}
               : request.drawn.value_or(rectangle{0, 0, cells.width(), cells.height()});
  row_stride_ = drawn_.width;
  if (request.pixels.size() != drawn_.width * drawn_.height * rules.color_bytes) {
    row_stride_ = cells.width();
    if (drawn_.width * drawn_.height != 0) {
      input_ = advanced(input_, drawn_.y * row_stride_ + drawn_.x, rules.color_bytes);
    }
  }
  result_.start(request, cells, rules);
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
      next = pack(front_, behind, rules_, next, account_->pixels_blended);
    } else {
      account_->pixels_blended += result_.write(step.to.offset + i, front_, behind);
    }
  }
  (packs ? account_->pixel_seconds : account_->output_seconds) += MPI_Wtime() - began;
}

void cell_store::view(collectives::place at, sparse_cell& cell) {
  if (at.in == collectives::buffer::input) return view_input(at.offset, cell);
  view_packed(starts_[at.offset], rules_, cell);
}

void cell_store::view_input(std::size_t index, sparse_cell& cell) {
  cell.layers = 1;
  cell.runs.clear();
  std::size_t before = 0;  // pixels in the earlier strips
  cells_->for_each_strip(index, [&](strip s) {
    const std::size_t left = std::max(s.x, drawn_.x);
    const std::size_t right = std::min(s.x + s.width, drawn_.x + drawn_.width);
    if (left < right && s.y >= drawn_.y && s.y < drawn_.y + drawn_.height) {
      const const_planes row =
          advanced(input_, (s.y - drawn_.y) * row_stride_ + left - drawn_.x, rules_.color_bytes);
      const auto origin = static_cast<std::uint32_t>(before + left - s.x);
      const std::size_t found = rules_.find_runs(row, right - left, far_depth_, edges_.data());
      for (std::size_t i = 0; i < found; i += 2) {
        cell.runs.push_back({origin + edges_[i], origin + edges_[i + 1],
                             advanced(row, edges_[i], rules_.color_bytes)});
      }
    }
    before += s.width;
  });
  cell.runs.push_back(sparse_cell::past_the_cell);
}

}  // namespace upsweep::compositing
