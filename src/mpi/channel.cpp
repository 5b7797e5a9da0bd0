#include "mpi/channel.hpp"

#include <algorithm>
#include <utility>

#include <upsweep/detail/mpi/message_buffer.hpp>

#include "mpi/agreement.hpp"
#include "mpi/environment.hpp"
#include "mpi/failures.hpp"
#include "mpi/node_stages.hpp"

namespace upsweep::mpi {

// A time step of a solver uses a few shapes of each collective. A miss costs O(steps).
constexpr std::size_t plans_kept = 16;

namespace {

/// False for a rank that only receives its part of an exclusive scan.
bool needs_input(collective kind, const collectives::schedule& own) {
  using collectives::action;
  return kind != collective::exclusive_scan || std::ranges::any_of(own.steps(), [](const auto& s) {
           return s.what == action::send || s.what == action::combine || s.starts_stage();
         });
}

}  // namespace

channel::channel(MPI_Comm made, const collectives::selection& table)
    : comm_(made), rank_(rank_in(made)), size_(size_of(made)), table_(table) {
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  ++held;
}

channel::~channel() {
  // MPICH would hand a message that is left to the next communicator, which may be the program's.
  if (!mpi_is_running() || may_have_strays_ || runner_->may_have_strays()) return;
  runner_.reset();  // which ends its requests
  int is_left = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_, &is_left, MPI_STATUS_IGNORE);
  if (is_left != 0) return;
  MPI_Comm_free(&comm_);
  --held;
}

void channel::place(collectives::placement nodes, bool shares, bool may_open) {
  nodes_ = std::move(nodes);
  if (nodes_.nodes() == 1 || nodes_.nodes() == size_ || on_any_rank(comm_, !shares)) return;
  MPI_Comm node = MPI_COMM_NULL;
  throw_on_error(MPI_Comm_split(comm_, nodes_.node_of(rank_), 0, &node), "MPI_Comm_split");
  if (auto slabs = shared::slab_set::take(node, true, may_open)) node_.emplace(std::move(slabs));
  MPI_Comm_free(&node);
}

[[gnu::always_inline]] inline const channel::plan& channel::plan_for(const job& work,
                                                                     bool in_place) {
  const shape key{work.bytes, work.unit(), work.root, in_place, work.combiner().kind};
  plan_cache& cache = caches_[static_cast<std::size_t>(work.kind)];
  if (cache.latest != nullptr && cache.latest->key == key) return *cache.latest;
  return find_or_make(work.kind, key, cache);
}

const channel::plan& channel::find_or_make(collective kind, const shape& key, plan_cache& cache) {
  for (plan& candidate : cache.plans) {
    if (candidate.key == key) return *(cache.latest = &candidate);
  }
  const collectives::choice chosen = table_.choose(kind, size_, key.bytes, key.op, nodes_.nodes());
  const auto in_units = [&](std::size_t limit) {
    return limit == 0 ? 0 : std::max<std::size_t>(1, limit / key.unit);
  };
  const std::size_t count = key.bytes / key.unit, segment = in_units(chosen.segment_bytes);
  // Two ranks have nobody to pass a segment on to.
  const bool relays = chosen.method->pipelined && size_ > 2;
  const bool is_cut = is_elementwise(kind) && !relays && segment != 0;

  if (cache.oldest == cache.plans.size()) cache.plans.emplace_back();
  plan& made = *(cache.latest = &cache.plans[cache.oldest]);
  made.key = {};  // matches no call, should a build throw
  made.repeats = is_cut && count != 0 ? (count - 1) / segment : 0;
  made.segment_bytes = segment * key.unit;
  made.repeated.clear(in_units(chosen.message_bytes));
  made.last.clear(in_units(chosen.message_bytes));
  collectives::problem p{rank_, size_, key.root, segment, key.in_place, segment, &nodes_, key.unit};
  if (made.repeats != 0) chosen.method->build(p, made.repeated);
  p.count = count - made.repeats * segment;
  chosen.method->build(p, made.last);
  made.key = key;
  cache.oldest = (cache.oldest + 1) % plans_kept;
  return made;
}

void channel::run(const job& work, std::uint64_t number) {
  if (work.packed_in != nullptr || work.packed_out != nullptr) return run_packed(work, number);
  node_stages stages(node_);
  const plan* steps = nullptr;
  try {
    steps =
        &plan_for(work, is_in_place(work, blocks_of(work.kind, rank_, size_, work.root), rank_));
  } catch (...) {
    withdraw(work, number, stages);
    throw;
  }
  const arrays data{work.in, work.out, work.combiner(), number,
                    stages.if_fit_for(work, size_, steps->repeats)};
  steps->repeats == 0 ? runner_->run(steps->last, data) : run_segments(work, *steps, data);
}

/// Goes on after a segment fails, since ranks that do not depend on this one will.
[[gnu::noinline]] void channel::run_segments(const job& work, const plan& steps, arrays part) {
  const auto blocks = blocks_of(work.kind, rank_, size_, work.root);
  held_failure failure;
  for (std::size_t i = 0; i <= steps.repeats; ++i) {
    if (blocks.in != 0) part.input = work.in + i * steps.segment_bytes;
    if (blocks.out != 0) part.output = work.out + i * steps.segment_bytes;
    failure.guard([&] { runner_->run(i < steps.repeats ? steps.repeated : steps.last, part); });
  }
  failure.rethrow_if_any();
}

/// Each segment is packed, run in place and unpacked, so that it stays in the cache and the ranks'
/// packing overlaps. The messages are those of a rank that has nothing to pack.
[[gnu::noinline]] void channel::run_packed(const job& work, std::uint64_t number) {
  node_stages stages(node_);
  const auto blocks = blocks_of(work.kind, rank_, size_, work.root);
  const plan* steps = nullptr;
  detail::message_buffer room;
  std::byte* segment = nullptr;
  try {
    steps = &plan_for(work, blocks.in != 0 && blocks.out != 0);
    segment = room.reserve(steps->repeats != 0 ? steps->segment_bytes : work.bytes);
  } catch (...) {
    withdraw(work, number, stages);
    throw;
  }
  const arrays part{segment, segment, work.combiner(), number,
                    stages.if_fit_for(work, size_, steps->repeats)};
  held_failure failure;
  for (std::size_t i = 0; i <= steps->repeats; ++i) {
    const bool is_last = i == steps->repeats;
    const collectives::schedule& own = is_last ? steps->last : steps->repeated;
    const std::size_t at = i * steps->segment_bytes;
    const std::size_t bytes = is_last ? work.bytes - at : steps->segment_bytes;
    failure.guard([&] {
      try {
        if (work.packed_in != nullptr && needs_input(work.kind, own)) {
          work.packed_in->read(segment, at, bytes);
        }
      } catch (...) {
        runner_->withdraw(own, part);
        throw;
      }
      runner_->run(own, part);
      if (work.packed_out != nullptr) work.packed_out->write(at, segment, bytes);
    });
  }
  failure.rethrow_if_any();
}

void channel::withdraw(const job& work, std::uint64_t number) noexcept {
  node_stages stages(node_);
  withdraw(work, number, stages);
}

void channel::withdraw(const job& work, std::uint64_t number, node_stages& stages) noexcept {
  try {
    require_root_and_elements(work.kind, work.root, size_, work.unit(), work.bytes);
    const plan& steps = plan_for(work, false);
    const arrays nothing{nullptr,
                         nullptr,
                         {.element_bytes = work.unit(), .kind = work.combiner().kind},
                         number,
                         stages.if_fit_for(work, size_, steps.repeats)};
    for (std::size_t i = 0; i < steps.repeats; ++i) runner_->withdraw(steps.repeated, nothing);
    runner_->withdraw(steps.last, nothing);
  } catch (const std::exception&) {
    // Without a plan nobody can be told. The calls' numbers still keep their messages apart.
    may_have_strays_ = true;
  }
}

}  // namespace upsweep::mpi
