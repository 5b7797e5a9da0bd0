#include "mpi/pmpi/route.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>
#include <vector>

#include "mpi/shared/fold.hpp"

namespace upsweep::pmpi {
namespace {

// A duplicate costs about as much as this many short calls, so a communicator that is made for
// only a few never gets one, unless it has much to gather.
constexpr int calls_before_duplicate = 16;
constexpr std::size_t short_gather_bytes = 65536;

// MPICH has 2,048 communicators in all, and the program may need them.
constexpr int most_duplicates = 64;
std::atomic<int> duplicates = 0;

/// How many routes have ended. A handle may be used again, so this dates what a thread remembers.
std::atomic<std::uint64_t> routes_ended = 0;

int end_route(MPI_Comm, int, void* ended, void*) {
  ++routes_ended;
  delete static_cast<route*>(ended);
  return MPI_SUCCESS;
}

/// Processes of another world may not have the drop-in.
bool is_within_world(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) return true;
  MPI_Group group = MPI_GROUP_NULL, world = MPI_GROUP_NULL, outside = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_difference(group, world, &outside);
  int strangers = 0;
  MPI_Group_size(outside, &strangers);
  if (outside != MPI_GROUP_EMPTY) MPI_Group_free(&outside);
  MPI_Group_free(&group);
  MPI_Group_free(&world);
  return strangers == 0;
}

}  // namespace

route::route(router& owner, MPI_Comm comm) : router_(owner), comm_(comm) {
  int inter = 0;
  MPI_Comm_test_inter(comm, &inter);
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
  handled_ = inter == 0 && size_ > 1 && is_within_world(comm);
}

route::~route() {
  if (duplicate_) --duplicates;
}

way route::choose_further(const job& work) {
  if (!std::exchange(tried_sharing_, true) && router_.shares_) {
    if (auto slabs = mpi::shared::lease::take(comm_, /*wanted=*/true, /*may_open=*/false)) {
      node_.emplace(std::move(slabs));
      if (node_->suits(work)) return way::shared_memory;
    }
  }
  // The host would round differently, and MPICH 4.0 crashes on some reductions in place to a root.
  const bool is_kept =
      has_operator(work.kind) && (!work.op->kind.exact || work.kind == collective::reduce);
  if (node_ && !is_kept) return way::host;
  if (!tried_duplicate_) {
    const std::size_t blocks = blocks_of(work.kind, rank_, size_, work.root).in * size_;
    const bool is_costly = is_kept && work.bytes > short_gather_bytes / blocks;
    if (is_costly || comm_ == MPI_COMM_WORLD || ++young_calls_ > calls_before_duplicate) {
      make_duplicate();
    }
  }
  if (duplicate_) return way::messages;
  return is_kept ? way::gathered : way::host;
}

bool route::holds_on_any_rank(bool holds) {
  auto any = static_cast<std::byte>(holds);
  if (node_) {
    const auto either = collectives::make_combiner<unsigned char>(bit_or{});
    node_->run({collective::allreduce, &any, &any, 1, 0, &either});
  } else {
    mpi::throw_on_error(PMPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_BYTE, MPI_BOR, comm_),
                        "MPI_Allreduce");
  }
  return any != std::byte{};
}

void route::make_duplicate() {
  tried_duplicate_ = true;
  int held = duplicates;
  mpi::throw_on_error(PMPI_Allreduce(MPI_IN_PLACE, &held, 1, MPI_INT, MPI_MAX, comm_),
                      "MPI_Allreduce");
  if (held >= most_duplicates && comm_ != MPI_COMM_WORLD) return;
  // MPI_Comm_dup would run the callbacks of the program's attributes.
  MPI_Comm bare = MPI_COMM_NULL;
  mpi::throw_on_error(MPI_Comm_split(comm_, 0, 0, &bare), "MPI_Comm_split");
  const std::unique_ptr<MPI_Comm, int (*)(MPI_Comm*)> release(&bare, MPI_Comm_free);
  duplicate_.emplace(bare, mpi::communicator_options{false, &router_.table_});
  ++duplicates;
}

void route::run_without_sharing(way how, const job& work) {
  using enum collectives::collective;
  const auto blocks = blocks_of(work.kind, rank_, size_, work.root);
  if (how == way::messages) {
    return duplicate_->run({work.kind,
                            {work.in, blocks.in * work.bytes},
                            {work.out, blocks.out * work.bytes},
                            work.root,
                            has_operator(work.kind) ? *work.op : collectives::combiner{}});
  }
  if (work.kind != reduce_scatter) {
    return gather_and_fold(work, work.in, ranks_covered(work, rank_, size_));
  }
  for (int owner = 0; owner < size_; ++owner) {
    gather_and_fold(work, work.in + owner * work.bytes, owner == rank_ ? size_ : 0);
  }
}

void route::gather_and_fold(const job& work, const std::byte* in, int covered) const {
  const auto ranks = static_cast<std::size_t>(size_);
  const std::size_t unit = work.op->element_bytes;
  const std::size_t segment =
      std::min(work.bytes, std::max<std::size_t>(1, short_gather_bytes / ranks / unit) * unit);
  std::vector<std::byte> room((ranks + std::bit_width(ranks)) * segment);
  for (std::size_t at = 0; at < work.bytes; at += segment) {
    const std::size_t bytes = std::min(segment, work.bytes - at);
    const int count = static_cast<int>(bytes);
    mpi::throw_on_error(
        PMPI_Allgather(in + at, count, MPI_BYTE, room.data(), count, MPI_BYTE, comm_),
        "MPI_Allgather");
    if (covered == 0) continue;
    const auto operand = [&](int r) -> const std::byte* { return &room[r * bytes]; };
    mpi::shared::folder{*work.op, bytes, &room[ranks * segment], operand}.fold(
        work.out + at, covered, mpi::shared::is_scan(work.kind));
  }
}

router::router(collectives::selection table, bool shares)
    : table_(std::move(table)), shares_(shares), world_(*this, MPI_COMM_WORLD) {
  mpi::throw_on_error(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_route, &key_, nullptr),
                      "MPI_Comm_create_keyval");
  if (world_.is_handled()) world_.choose({});  // before other communicators can take all the slabs
}

router::~router() { MPI_Comm_free_keyval(&key_); }

route* router::find_other(MPI_Comm comm) {
  struct memo {
    MPI_Comm comm;
    route* found;
    std::uint64_t date;
  };
  thread_local memo last{};
  if (comm == MPI_COMM_NULL || comm == MPI_Comm{} || comm == MPI_COMM_SELF) return nullptr;
  const std::uint64_t date = routes_ended.load(std::memory_order_acquire);
  if (comm == last.comm && date == last.date) return last.found;

  route* found = nullptr;
  int has_one = 0;
  if (MPI_Comm_get_attr(comm, key_, &found, &has_one) != MPI_SUCCESS) return nullptr;
  if (has_one == 0) {
    auto made = std::make_unique<route>(*this, comm);
    mpi::throw_on_error(MPI_Comm_set_attr(comm, key_, made.get()), "MPI_Comm_set_attr");
    found = made.release();
  }
  last = {comm, found, date};
  return found;
}

}  // namespace upsweep::pmpi
