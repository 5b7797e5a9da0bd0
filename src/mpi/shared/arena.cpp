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

#include "mpi/agreement.hpp"
#include "mpi/environment.hpp"
#include "mpi/shared/direct.hpp"

namespace upsweep::mpi::shared {

// As many as fit in 8 MiB a rank. Pages that no call has touched take no memory.
constexpr int slabs_per_rank = 30;
constexpr std::size_t window_bytes = slabs_per_rank * sizeof(slab) + alignof(slab);
static_assert(window_bytes <= std::size_t{8} << 20);

struct arena {
  /// The same on all its ranks, and never 0.
  std::uint64_t id = 0;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Win window = MPI_WIN_NULL;
  int rank = 0;
  bool crowded = false, direct = false, open = false;
  std::array<bool, slabs_per_rank> used_before{};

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

namespace {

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
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  allreduce_in_place(comm, &cores, sizeof cores, MPI_BYTE, MPI_BOR);
  return ranks > CPU_COUNT(&cores);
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
};

bool covers(const arena& a, MPI_Group group, int size) {
  std::array<int, most_ranks> ranks{}, there{};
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
    if (found->used_before[own.index] && s.users.load(std::memory_order_acquire) != 0) continue;
    found->used_before[own.index] = true;
    for (cell& c : s.cells) c.step.store(0, std::memory_order_relaxed);
    s.done.store(0, std::memory_order_relaxed);
    s.combined.store(0, std::memory_order_relaxed);
    s.users.store(size);
    break;
  }
  return &*found;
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
  if (size == 1 || size > most_ranks) return nullptr;

  offer own{.wanted = wanted};
  const arena* from = wanted ? prepare(comm, size, own) : nullptr;
  const std::vector<offer> all = from_every_rank(comm, own);
  if (std::ranges::all_of(all, [&](const offer& o) {
        return o.index < slabs_per_rank && o.arena_id == own.arena_id;
      })) {
    std::vector<slab*> slabs(size);
    for (int r = 0; r < size; ++r) {
      slabs[r] = from->slabs_of(static_cast<int>(all[r].owner)) + all[r].index;
    }
    const auto next = static_cast<pid_t>(from->direct ? all[(rank + 1) % size].process : 0);
    return std::make_unique<slab_set>(*from, rank, std::move(slabs), next);
  }
  if (own.index < slabs_per_rank) from->slabs_of(from->rank)[own.index].users.store(0);
  const bool uncovered =
      std::ranges::all_of(all, [](const offer& o) { return o.wanted != 0 && o.arena_id == 0; });
  return may_open && uncovered && open_arena(comm) ? take(comm, true, false) : nullptr;
}

slab_set::slab_set(const arena& from, int rank, std::vector<slab*> slabs, pid_t next)
    : arena_(from), open_(&from.open), rank_(rank), next_(next), slabs_(std::move(slabs)) {}

slab_set::~slab_set() {
  if (!is_open()) return;
  for (slab* s : slabs_) s->users.fetch_sub(1, std::memory_order_release);
}

void slab_set::drive_progress() const {
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, 0, arena_.comm, &found, MPI_STATUS_IGNORE);
}

std::uint64_t slab_set::spin(int owner, const counter& flag, std::uint64_t least,
                             std::uint64_t last) const {
  // A round lasts a few microseconds, so that a short call never pays for a probe. A long wait
  // yields even where the cores seem to be enough: a quota or another job may have taken some.
  constexpr int looks_per_round = 128, patient_rounds = 256;
  const int looks = arena_.crowded ? 8 : looks_per_round;
  for (int patience = arena_.crowded ? 0 : patient_rounds;;) {
    for (int i = 0; i < looks; ++i) {
      const std::uint64_t seen = flag.load(std::memory_order_acquire);
      if (seen >= least) return seen;
      relax();
    }
    if (of(owner).done.load(std::memory_order_acquire) >= last) {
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
