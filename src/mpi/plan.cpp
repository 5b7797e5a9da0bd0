#include "mpi/plan.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace upsweep::mpi {
namespace {

[[noreturn]] void refuse_call(collective kind, const std::string& why) {
  throw std::invalid_argument("upsweep: " + std::string(name_of(kind)) + ": " + why);
}

/// Throws unless the arrays of `request`, which overlap, do so in the way that its kind allows.
void require_in_place(const call& request, int rank) {
  using enum collective;
  const std::byte *in = request.in.data(), *out = request.out.data();
  if (request.kind == gather || request.kind == allgather) {
    if (in - out == std::ssize(request.in) * rank) return;
    refuse_call(request.kind, "the input overlaps the output, but is not this rank's block of it");
  }
  if (request.kind == scatter) {
    if (out - in == std::ssize(request.out) * rank) return;
    refuse_call(request.kind, "the output overlaps the input, but is not this rank's block of it");
  }
  if (in != out) refuse_call(request.kind, "the arrays overlap, but start at different places");
}

}  // namespace

inline shape planner::shape_of(const call& request) const {
  const auto blocks = blocks_of(request.kind, rank_, size_, request.root);
  const std::size_t in_bytes = blocks.in == 0 ? 0 : request.in.size();
  const std::size_t out_bytes = blocks.out == 0 ? 0 : request.out.size();
  const auto in = reinterpret_cast<std::uintptr_t>(request.in.data());
  const auto out = reinterpret_cast<std::uintptr_t>(request.out.data());
  const bool overlap = std::max(in, out) < std::min(in + in_bytes, out + out_bytes);
  if (overlap) require_in_place(request, rank_);
  return {in_bytes, out_bytes, request.op.element_bytes, request.root, overlap, request.op.kind};
}

std::size_t planner::block_bytes(collective kind, const shape& key) const {
  using std::to_string;
  if (key.root < 0 || key.root >= size_) {
    refuse_call(kind, "the root is " + to_string(key.root) + ", but the ranks are 0 to " +
                          to_string(size_ - 1));
  }
  if (key.element_bytes == 0 || key.in_bytes % key.element_bytes != 0 ||
      key.out_bytes % key.element_bytes != 0) {
    refuse_call(kind, "the arrays are not made of whole elements");
  }
  const auto blocks = blocks_of(kind, rank_, size_, key.root);
  const std::size_t in = key.in_bytes / key.element_bytes, out = key.out_bytes / key.element_bytes;
  if (blocks.in == 0) return key.out_bytes;
  if (in % blocks.in != 0) {
    refuse_call(kind, "the input's " + to_string(in) + " elements do not divide among " +
                          to_string(size_) + " ranks");
  }
  if (out != in / blocks.in * blocks.out) {
    refuse_call(kind, "the output has " + to_string(out) + " elements, but an input of " +
                          to_string(in) + " needs " + to_string(in / blocks.in * blocks.out));
  }
  return key.in_bytes / blocks.in;
}

const plan& planner::make(collective kind, const shape& key, shelf& kept) {
  const std::size_t bytes = block_bytes(kind, key);
  const collectives::choice chosen = table_.choose(kind, size_, bytes, key.op);
  const std::size_t unit = has_operator(kind) ? key.element_bytes : 1;
  const std::size_t count = bytes / unit;
  const std::size_t segment =
      chosen.segment_bytes == 0 ? 0 : std::max<std::size_t>(1, chosen.segment_bytes / unit);
  const bool is_cut = is_elementwise(kind) && !chosen.method->pipelined && segment != 0;
  const std::size_t repeats = is_cut && count != 0 ? (count - 1) / segment : 0;

  if (kept.plans.size() < plans_kept) kept.plans.emplace_back();
  kept.latest = kept.oldest;
  plan& made = kept.plans[kept.latest];
  made.key = {};  // matches no call, should a build throw
  made.repeated.clear();
  made.last.clear();
  collectives::problem p{rank_, size_, key.root, segment, key.in_place, segment};
  if (repeats != 0) chosen.method->build(p, made.repeated);
  p.count = count - repeats * segment;
  chosen.method->build(p, made.last);
  made.chosen = chosen;
  made.block_bytes = bytes;
  made.unit_bytes = unit;
  made.repeats = repeats;
  made.segment_bytes = segment * unit;
  made.key = key;
  kept.oldest = (kept.oldest + 1) % plans_kept;
  return made;
}

const plan& planner::plan_for(const call& request) {
  const shape key = shape_of(request);
  shelf& kept = shelves_[static_cast<std::size_t>(request.kind)];
  if (!kept.plans.empty() && kept.plans[kept.latest].key == key) [[likely]] {
    return kept.plans[kept.latest];
  }
  for (std::size_t i = 0; i < kept.plans.size(); ++i) {
    if (kept.plans[i].key == key) return kept.plans[kept.latest = i];
  }
  return make(request.kind, key, kept);
}

void planner::set_table(collectives::selection table) {
  table_ = std::move(table);
  shelves_ = {};
}

}  // namespace upsweep::mpi
