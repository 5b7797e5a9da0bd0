#include "mpi/shared/arena.hpp"

#include <sched.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <numeric>
#include <random>
#include <string_view>
#include <utility>

#include "mpi/agreement.hpp"
#include "mpi/environment.hpp"
#include "mpi/shared/direct.hpp"

namespace upsweep::mpi::shared {

// As many as fit in 8 MiB a rank. Pages that no call has touched take no memory.
constexpr int slabs_per_rank = 30;
constexpr std::size_t window_bytes = slabs_per_rank * sizeof(slab) + alignof(slab);
static_assert(window_bytes <= std::size_t{8} << 20);

namespace {

/// A slab of this rank is free once a count of releases has reached `until`.
struct loan {
  const counter* releases = nullptr;
  std::uint64_t until = 0;

  [[nodiscard]] bool is_over() const {
    return until == 0 ||
           (releases != nullptr && releases->load(std::memory_order_acquire) >= until);
  }
};

/// While the ranks exchange their offers.
constexpr loan pending{nullptr, 1};

struct arena final : shared_window {
  /// The same on all its ranks, and never 0.
  std::uint64_t id = 0;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Win window = MPI_WIN_NULL;
  int rank = 0;
  bool direct = false;
  std::array<bool, slabs_per_rank> used_before{};
  std::array<loan, slabs_per_rank> loans{};

  void drive_progress() const override {
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, comm, &found, MPI_STATUS_IGNORE);
  }

  [[nodiscard]] slab* slabs_of(int owner) const {
    MPI_Aint bytes = 0;
    int unit = 0;
    void* start = nullptr;
    throw_on_error(MPI_Win_shared_query(window, owner, &bytes, &unit, &start),
                   "MPI_Win_shared_query");
    // Whole pages are mapped, so every process finds the same place.
    auto room = static_cast<std::size_t>(bytes);
    return static_cast<slab*>(std::align(alignof(slab), sizeof(slab), start, room));
  }
};

// Only a program that never wraps a communicator of the whole node needs more than one.
constexpr int most_arenas = 8;

struct registry {
  std::mutex lock;
  std::array<arena, most_arenas> all;
  int reserved = 0;
  bool closed = false;
};

registry& arenas() {
  static registry& all = *new registry;  // never destroyed, since a communicator may be a global
  return all;
}

int close_arenas(MPI_Comm, int, void*, void*) {
  arenas().closed = true;
  // Each free waits for its ranks, so all go in one order.
  for (;;) {
    arena* next = nullptr;
    for (arena& a : arenas().all) {
      if (a.open && (next == nullptr || a.id < next->id)) next = &a;
    }
    if (next == nullptr) return MPI_SUCCESS;
    next->open = false;
    MPI_Win_free(&next->window);
    MPI_Group_free(&next->group);
    MPI_Comm_free(&next->comm);
  }
}

bool holds_on_all(MPI_Comm comm, bool holds) { return !on_any_rank(comm, !holds); }

/// Open MPI hangs if it cannot make a window's file, and a full file system means SIGBUS later.
bool has_room(int ranks) {
  struct statvfs disk {};
  return statvfs("/dev/shm", &disk) == 0 &&
         disk.f_bavail * disk.f_frsize >= window_bytes * ranks * 5 / 4;
}

bool outnumbers_cores(MPI_Comm comm, int ranks) {
  std::array<cpu_set_t, 8> cores{};  // Linux allows 8,192, and refuses a mask that is too short
  sched_getaffinity(0, sizeof cores, cores.data());
  allreduce_in_place(comm, &cores, sizeof cores, MPI_BYTE, MPI_BOR);
  return ranks > CPU_COUNT_S(sizeof cores, cores.data());
}

/// Each rank tries it on a word of the next. A number may name another process in a container, so
/// the word must be the expected one.
bool can_copy_directly(const arena& a, int ranks) {
  const int next = (a.rank + 1) % ranks;
  std::uint64_t word = a.id + a.rank, seen = 0;
  struct address {
    std::int64_t process;
    void* word;
  };
  const address theirs = from_every_rank(a.comm, address{getpid(), &word})[next];
  const auto process = static_cast<pid_t>(theirs.process);
  return holds_on_all(a.comm, pull(process, &seen, theirs.word, sizeof seen) &&
                                  seen == a.id + next &&
                                  push(process, theirs.word, &seen, sizeof seen));
}

arena* reserve_arena() {
  const std::scoped_lock hold(arenas().lock);
  if (arenas().closed || arenas().reserved == most_arenas) return nullptr;
  if (arenas().reserved == 0) at_finalize(close_arenas);
  return &arenas().all[arenas().reserved++];
}

/// What a rank brings to a slab_set. All of 64 bits, so that no padding is sent.
struct offer {
  std::uint64_t wanted = 0, arena_id = 0, owner = 0, index = slabs_per_rank, process = getpid();
  std::uint64_t releases = 0;
};

bool covers(const arena& a, MPI_Group group, int size) {
  std::vector<int> ranks(size), there(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  MPI_Group_translate_ranks(group, size, ranks.data(), a.group, there.data());
  return std::ranges::count(there, MPI_UNDEFINED) == 0;
}

/// Clears a free slab of the oldest window that covers `comm`, and returns that window.
arena* prepare(MPI_Comm comm, int size, offer& own) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  const std::scoped_lock hold(arenas().lock);
  const auto found = std::ranges::find_if(
      arenas().all, [&](const arena& a) { return a.open && covers(a, group, size); });
  MPI_Group_free(&group);
  if (found == arenas().all.end()) return nullptr;

  own.arena_id = found->id;
  own.owner = found->rank;
  slab* slabs = found->slabs_of(found->rank);
  for (own.index = 0; own.index < slabs_per_rank; ++own.index) {
    slab& s = slabs[own.index];
    if (!found->loans[own.index].is_over()) continue;
    found->loans[own.index] = pending;
    if (!std::exchange(found->used_before[own.index], true)) s.releases.store(0);
    own.releases = s.releases.load();
    for (cell& c : s.cells) c.step.store(0, std::memory_order_relaxed);
    for (counter* flag : {&s.done, &s.pass, &s.call, &s.combined}) flag->store(0);
    break;
  }
  return &*found;
}

void settle(arena& from, const offer& own, loan terms) {
  const std::scoped_lock hold(arenas().lock);
  from.loans[own.index] = terms;
}

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

bool allowed() {
  const char* setting = std::getenv("UPSWEEP_SHARED_MEMORY");
  return setting == nullptr || std::string_view(setting) != "0";
}

bool open_arena(MPI_Comm comm) {
  arena made;
  const int size = size_of(comm);
  if (MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made.comm) !=
      MPI_SUCCESS) {
    return false;
  }
  made.rank = rank_in(made.comm);
  arena* place = size_of(made.comm) == size && has_room(size) ? reserve_arena() : nullptr;
  bool usable = holds_on_all(comm, place != nullptr);
  if (usable) {
    // This lets each rank's part lie in the memory nearest to it.
    MPI_Info apart = MPI_INFO_NULL;
    MPI_Info_create(&apart);
    MPI_Info_set(apart, "alloc_shared_noncontig", "true");
    void* own = nullptr;
    const int code = MPI_Win_allocate_shared(window_bytes, 1, apart, made.comm, &own, &made.window);
    MPI_Info_free(&apart);
    usable = holds_on_all(comm, code == MPI_SUCCESS);
  }
  if (!usable) {
    MPI_Comm_free(&made.comm);
    return false;
  }
  std::random_device noise;
  made.id = std::uint64_t{noise()} << 32 | noise() | 1;
  broadcast_bytes(comm, &made.id, sizeof made.id, 0);
  MPI_Comm_group(made.comm, &made.group);
  made.crowded = outnumbers_cores(comm, size);
  made.direct = can_copy_directly(made, size);
  made.open = true;
  const std::scoped_lock hold(arenas().lock);
  *place = made;
  return true;
}

std::unique_ptr<slab_set> slab_set::take(MPI_Comm comm, bool wanted, bool may_open) {
  const int rank = rank_in(comm), size = size_of(comm);
  if (size == 1) return nullptr;

  offer own{.wanted = wanted};
  arena* from = wanted ? prepare(comm, size, own) : nullptr;
  const std::vector<offer> all = from_every_rank(comm, own);
  if (std::ranges::all_of(all, [&](const offer& o) {
        return o.index < slabs_per_rank && o.arena_id == own.arena_id;
      })) {
    std::vector<slab*> slabs(size);
    for (int r = 0; r < size; ++r) {
      slabs[r] = from->slabs_of(static_cast<int>(all[r].owner)) + all[r].index;
    }
    settle(*from, own, {&slabs[0]->releases, all[0].releases + size});
    const auto next = static_cast<pid_t>(from->direct ? all[(rank + 1) % size].process : 0);
    return std::make_unique<slab_set>(*from, rank, std::move(slabs), next);
  }
  if (own.index < slabs_per_rank) settle(*from, own, {});
  const bool uncovered =
      std::ranges::all_of(all, [](const offer& o) { return o.wanted != 0 && o.arena_id == 0; });
  return may_open && uncovered && open_arena(comm) ? take(comm, true, false) : nullptr;
}

slab_set::slab_set(const shared_window& from, int rank, std::vector<slab*> slabs, pid_t next)
    : window_(from), rank_(rank), next_(next), slabs_(std::move(slabs)) {}

slab_set::~slab_set() {
  if (is_open()) of(0).releases.fetch_add(1, std::memory_order_release);
}

// A sequence lock: the pass is 0 while the call changes.
void slab_set::enter(std::uint64_t step, std::uint64_t call) const {
  slab& own = of(rank_);
  own.pass.store(0, std::memory_order_relaxed);
  own.call.store(call, std::memory_order_release);
  own.pass.store(step, std::memory_order_release);
}

std::optional<std::uint64_t> slab_set::rival_call(int owner) const {
  const slab &own = of(rank_), &theirs = of(owner);
  const std::uint64_t pass = own.pass.load(std::memory_order_relaxed);
  if (pass == 0 || theirs.pass.load(std::memory_order_acquire) != pass) return std::nullopt;
  const std::uint64_t call = theirs.call.load(std::memory_order_acquire);
  const bool is_current = theirs.pass.load(std::memory_order_relaxed) == pass;
  if (!is_current || call == own.call.load(std::memory_order_relaxed)) return std::nullopt;
  return call;
}

std::uint64_t slab_set::spin(int owner, const counter& flag, std::uint64_t least,
                             std::uint64_t last) const {
  // A round lasts a few microseconds, so that a short call never pays for a probe. A long wait
  // yields even where the cores seem to be enough: a quota or another job may have taken some.
  constexpr int looks_per_round = 128, patient_rounds = 256;
  const int looks = window_.crowded ? 8 : looks_per_round;
  for (int patience = window_.crowded ? 0 : patient_rounds;;) {
    for (int i = 0; i < looks; ++i) {
      const std::uint64_t seen = flag.load(std::memory_order_acquire);
      if (seen >= least) return seen;
      relax();
    }
    if (of(owner).done.load(std::memory_order_acquire) >= last || rival_call(owner)) {
      return flag.load(std::memory_order_acquire);
    }
    drive_progress();
    if (patience > 0) {
      --patience;
    } else {
      sched_yield();
    }
  }
}

}  // namespace upsweep::mpi::shared
