#include "mpi/pmpi/carrier.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstring>

#include <upsweep/collectives/grouping.hpp>

#include "mpi/failures.hpp"
#include "mpi/pmpi/datatypes.hpp"

namespace upsweep::pmpi {
namespace {

/// Heads one of the host's elements. The subtrees' values follow, each in a slot.
struct alignas(16) run_header {
  /// Ranks. They are equal if the run's result is lost.
  std::int32_t first, last;
  /// Of each subtree's values.
  std::uint64_t bytes;
};

/// The most whole subtrees that a run of ranks falls into: a staircase up, and one down.
std::size_t most_subtrees(int ranks) {
  return std::max(1, 2 * (static_cast<int>(std::bit_width(ranks - 1U)) - 1));
}

/// Joins the lists of two neighbouring runs. Sums are made in the right one's slots.
struct junction {
  const combiner& op;
  int ranks;
  run_header left, right;
  /// The next of each list.
  std::byte *left_slot, *right_slot;
  std::size_t stride;
  std::array<std::byte*, 2 * sizeof(int) * CHAR_BIT> joined{};
  std::size_t length = 0;

  /// Appends the largest subtrees of node [first, last) that lie within the two runs.
  void list(int first, int last) {
    if (last <= left.first || first >= right.last) return;
    if (first >= left.first && last <= right.last) {
      joined[length++] = value_of(first, last);
      return;
    }
    const int split = collectives::reduction_split(ranks, first, last);
    list(first, split);
    list(split, last);
  }

  std::byte* value_of(int first, int last) {
    if (last <= left.last) return std::exchange(left_slot, left_slot + stride);
    if (first >= right.first) return std::exchange(right_slot, right_slot + stride);
    const int split = collectives::reduction_split(ranks, first, last);
    const std::byte* a = value_of(first, split);
    std::byte* b = value_of(split, last);
    op.apply(op.context, b, a, b, left.bytes / op.element_bytes);
    return b;
  }

  /// Moves the list to the right run's `slots`. Those that lie there already stay side by side.
  void store(std::byte* slots, std::size_t from_left) const {
    if (joined[from_left] != slots + from_left * stride) {
      std::memmove(slots + from_left * stride, joined[from_left], (length - from_left) * stride);
    }
    for (std::size_t i = 0; i < from_left; ++i) std::memcpy(slots + i * stride, joined[i], stride);
  }
};

}  // namespace

class carrier::carried final : public transfer, public recycled<carried> {
 public:
  carried(carrier& owner, const mpi::job& work, int ranks)
      : owner_(owner), work_(work), ranks_(ranks) {}
  ~carried() override {
    if (vehicle_.bytes != 0) owner_.give_back(vehicle_);
  }

  void start(MPI_Comm comm, int rank, MPI_Request* request) {
    const collectives::operator_class kind = work_.op->kind;
    const bool commutes = kind.exact && kind.commutative;
    std::size_t count = work_.bytes / work_.unit();
    const void* in = work_.in == work_.out ? MPI_IN_PLACE : work_.in;
    void* out = work_.out;
    // A user's operator may fail, and only a header can tell the other ranks.
    const bool is_bare = kind.builtin && (commutes || ranks_ == 2) && count <= INT_MAX;
    if (!is_bare) {
      count = load(rank);
      in = MPI_IN_PLACE;
      out = elements_;
    }
    vehicle_ = owner_.hire(is_bare ? work_.unit() : element_bytes(), *this);
    MPI_Op op = is_bare && commutes ? owner_.in_any_order_ : owner_.in_order_;
    mpi::throw_on_error(
        PMPI_Iallreduce(in, out, static_cast<int>(count), vehicle_.type, op, comm, request),
        "MPI_Iallreduce");
  }

  /// right = left, right.
  void combine(std::byte* left, std::byte* right, std::size_t count) {
    if (elements_ == nullptr) return work_.op->apply(work_.op->context, right, left, right, count);
    for (std::size_t i = 0; i < count; ++i) {
      join(left + i * element_bytes(), right + i * element_bytes());
    }
  }

  void conclude() override {
    failure_.rethrow_if_any();
    if (elements_ == nullptr) return;
    const std::byte* element = elements_;
    for (std::size_t at = 0; at < work_.bytes; at += part_, element += element_bytes()) {
      const run_header run = header_of(element);
      if (run.last - run.first != ranks_ || run.bytes != std::min(part_, work_.bytes - at)) {
        throw mpi::error("upsweep: MPI_Iallreduce failed on another rank, or the counts differ");
      }
      std::memcpy(work_.out + at, element + sizeof run, run.bytes);
    }
  }

 private:
  // So that an element's slots stay in the level 2 cache while they are joined.
  static constexpr std::size_t longest_part = 16384;

  static run_header header_of(const std::byte* element) {
    run_header run{};
    std::memcpy(&run, element, sizeof run);
    return run;
  }

  [[nodiscard]] std::size_t stride() const {
    return (part_ + sizeof(run_header) - 1) / sizeof(run_header) * sizeof(run_header);
  }
  [[nodiscard]] std::size_t element_bytes() const {
    return sizeof(run_header) + most_subtrees(ranks_) * stride();
  }

  /// Cuts the input into even parts, each a run of one rank. Returns their number.
  std::size_t load(int rank) {
    const std::size_t unit = work_.unit(), values = work_.bytes / unit;
    const std::size_t parts = (values - 1) / std::max<std::size_t>(1, longest_part / unit) + 1;
    part_ = ((values - 1) / parts + 1) * unit;
    const std::size_t count = (work_.bytes - 1) / part_ + 1;
    std::byte* element = elements_ = room_.allocate(count * element_bytes());
    for (std::size_t at = 0; at < work_.bytes; at += part_, element += element_bytes()) {
      const run_header run{rank, rank + 1, std::min(part_, work_.bytes - at)};
      std::memcpy(element, &run, sizeof run);
      std::memcpy(element + sizeof run, work_.in + at, run.bytes);
      // The host sends the empty slots too.
      std::fill(element + sizeof run + run.bytes, element + element_bytes(), std::byte{});
    }
    return count;
  }

  void join(std::byte* left, std::byte* right) {
    const run_header a = header_of(left), b = header_of(right);
    run_header both{};
    if (0 <= a.first && a.first < a.last && a.last == b.first && b.first < b.last &&
        b.last <= ranks_ && a.bytes == b.bytes && a.bytes <= part_) {
      failure_.guard([&] {
        junction lists{*work_.op, ranks_, a, b, left + sizeof a, right + sizeof b, stride()};
        lists.list(0, ranks_);
        const auto is_lefts = [&](const std::byte* slot) {
          return std::less_equal{}(left, slot) && std::less{}(slot, left + element_bytes());
        };
        lists.store(right + sizeof b, std::ranges::count_if(lists.joined, is_lefts));
        both = {a.first, b.last, a.bytes};
      });
    }
    std::memcpy(right, &both, sizeof both);
  }

  carrier& owner_;
  mpi::job work_;
  int ranks_;
  vehicle vehicle_{};
  /// Null if the host works on the job's own arrays.
  std::byte* elements_ = nullptr;
  std::size_t part_ = 0;
  mpi::held_failure failure_;
  staging room_;
};

carrier::carrier() {
  instance = this;
  mpi::throw_on_error(MPI_Op_create(combine, 0, &in_order_), "MPI_Op_create");
  mpi::throw_on_error(MPI_Op_create(combine, 1, &in_any_order_), "MPI_Op_create");
}

carrier::~carrier() {
  for (vehicle& each : idle_) MPI_Type_free(&each.type);
  MPI_Op_free(&in_order_);
  MPI_Op_free(&in_any_order_);
  instance = nullptr;
}

std::unique_ptr<transfer> carrier::start(const mpi::job& work, MPI_Comm comm, int rank, int size,
                                         MPI_Request* request) {
  auto made = std::make_unique<carried>(*this, work, size);
  made->start(comm, rank, request);
  return made;
}

carrier::vehicle carrier::hire(std::size_t bytes, carried& load) {
  vehicle found{bytes, MPI_DATATYPE_NULL};
  std::unique_lock hold(lock_);
  if (const auto idle = std::ranges::find(idle_, bytes, &vehicle::bytes); idle != idle_.end()) {
    found = *idle;
    idle_.erase(idle);
  } else {
    hold.unlock();  // the host may hold a lock of its own around combine()
    const std::size_t word = bytes % 8 == 0 ? 8 : 1;
    if (bytes / word > INT_MAX) {
      throw mpi::error("upsweep: MPI_Iallreduce: the datatype is too long", MPI_ERR_TYPE);
    }
    mpi::throw_on_error(MPI_Type_contiguous(static_cast<int>(bytes / word),
                                            word == 8 ? MPI_UINT64_T : MPI_BYTE, &found.type),
                        "MPI_Type_contiguous");
    MPI_Type_commit(&found.type);
    hold.lock();
  }
  loads_[found.type] = &load;
  return found;
}

void carrier::give_back(vehicle used) {
  constexpr std::size_t most_idle = 16;  // more than the lengths that a solver's loop has
  std::unique_lock hold(lock_);
  idle_.push_back(used);
  if (idle_.size() <= most_idle) return;
  MPI_Datatype oldest = idle_.front().type;
  idle_.erase(idle_.begin());
  loads_.erase(oldest);
  hold.unlock();
  MPI_Type_free(&oldest);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
void carrier::combine(void* left, void* right, int* count, MPI_Datatype* type) {
  if (instance == nullptr) return;  // the program ends with a call unfinished
  std::unique_lock hold(instance->lock_);
  carried& load = *instance->loads_.at(*type);
  hold.unlock();
  load.combine(static_cast<std::byte*>(left), static_cast<std::byte*>(right), *count);
}

}  // namespace upsweep::pmpi
