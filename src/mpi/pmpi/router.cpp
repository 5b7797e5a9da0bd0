#include "mpi/pmpi/router.hpp"

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "mpi/environment.hpp"

namespace upsweep::pmpi {
namespace {

/// The route of a communicator whose attributes are being deleted, for the program's own delete
/// callbacks may call collectives. It cannot be an attribute: a new one would never be deleted, and
/// MPICH's list still leads through those that are gone.
struct last_route {
  /// Null if the communicator has none yet.
  attachment* found = nullptr;
  /// The same, once no attribute holds it.
  std::unique_ptr<attachment> owned{};
};

// Nothing tells when the callbacks of a late end are over, so its route stays until the handle is
// seen again without this name, which no new communicator inherits.
constexpr const char* name_of_ended = "freed (upsweep)";

struct late_ends {
  std::mutex lock;
  std::map<MPI_Comm, last_route> routes;
};
std::atomic<bool> any_ended_late = false;

late_ends& ended_late() {
  static late_ends& all = *new late_ends;  // never destroyed, since a route's end calls MPI
  return all;
}

last_route* after_farewell(MPI_Comm comm) {
  if (!any_ended_late) return nullptr;
  late_ends& all = ended_late();
  std::unique_lock hold(all.lock);
  const auto entry = all.routes.find(comm);
  if (entry == all.routes.end()) return nullptr;
  hold.unlock();  // MPI may hold a lock of its own around a callback
  char name[MPI_MAX_OBJECT_NAME] = {};
  int length = 0;
  MPI_Comm_get_name(comm, name, &length);
  if (std::string_view(name) == name_of_ended) return &entry->second;
  hold.lock();
  const auto outdated = all.routes.extract(comm);
  hold.unlock();  // its end frees a duplicate, which comes here too
  return nullptr;
}

/// Spans this thread's call that frees a communicator.
struct farewell {
  farewell(MPI_Comm freed, attachment* attached) : comm(freed), last{attached} {
    after_farewell(comm);  // drops what an earlier owner of the handle left
  }
  ~farewell() { innermost = outer; }
  farewell(const farewell&) = delete;
  farewell& operator=(const farewell&) = delete;

  static inline thread_local farewell* innermost = nullptr;
  MPI_Comm comm;
  last_route last;
  farewell* outer = std::exchange(innermost, this);
};

last_route* within_farewell(MPI_Comm comm) {
  farewell* next = farewell::innermost;
  while (next != nullptr && next->comm != comm) next = next->outer;
  return next != nullptr ? &next->last : nullptr;
}

/// Null unless `comm` is ending.
last_route* last_route_of(MPI_Comm comm) {
  last_route* last = within_farewell(comm);
  return last != nullptr ? last : after_farewell(comm);
}

/// A delete callback, to run before the program's, whose value is the attachment. It is for an MPI
/// that ends a communicator after the farewell: MPICH 5 waits for its last request.
int notice_end(MPI_Comm comm, int, void* attached, void*) {
  if (within_farewell(comm) != nullptr) return MPI_SUCCESS;
  MPI_Comm_set_name(comm, name_of_ended);
  const std::scoped_lock hold(ended_late().lock);
  ended_late().routes.emplace(comm, last_route{static_cast<attachment*>(attached)});
  any_ended_late = true;
  return MPI_SUCCESS;
}

/// How many routes have ended. A handle may be used again, so this dates what a thread remembers.
std::atomic<std::uint64_t> routes_ended = 0;

int end_route(MPI_Comm comm, int, void* value, void*) {
  ++routes_ended;
  std::unique_ptr<attachment> ended(static_cast<attachment*>(value));
  if (last_route* last = last_route_of(comm)) last->owned = std::move(ended);
  return MPI_SUCCESS;
}

bool can_have_route(MPI_Comm comm) {
  return comm != MPI_COMM_NULL && comm != MPI_Comm{} && comm != MPI_COMM_SELF;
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

attachment::attachment(MPI_Comm comm, const mpi::route_settings& settings) {
  int inter = 0;
  MPI_Comm_test_inter(comm, &inter);
  if (inter != 0) {
    why_none = outcome::inter_communicator;
  } else if (mpi::size_of(comm) == 1) {
    why_none = outcome::one_rank;
  } else if (!is_within_world(comm)) {
    why_none = outcome::beyond_world;
  } else {
    route.emplace(comm, settings);
  }
}

attachment::~attachment() {
  if (nonblocking) nonblocking->comm = MPI_COMM_NULL;
}

router::router(mpi::route_settings settings)
    : settings_(std::move(settings)), world_(MPI_COMM_WORLD, settings_) {
  mpi::throw_on_error(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_route, &key_, nullptr),
                      "MPI_Comm_create_keyval");
  mpi::throw_on_error(
      MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, notice_end, &ending_key_, nullptr),
      "MPI_Comm_create_keyval");
  // Before other communicators can take all the slabs.
  if (world_.route) (void)world_.route->begin();
}

router::~router() {
  MPI_Comm_free_keyval(&key_);
  MPI_Comm_free_keyval(&ending_key_);
}

/// Null if it has none yet, and nothing if it is no communicator.
std::optional<attachment*> router::attached_to(MPI_Comm comm) const {
  attachment* found = nullptr;
  int has_one = 0;
  if (MPI_Comm_get_attr(comm, key_, &found, &has_one) != MPI_SUCCESS) return std::nullopt;
  return has_one != 0 ? found : nullptr;
}

attachment* router::find_other(MPI_Comm comm) {
  struct memo {
    MPI_Comm comm;
    attachment* found;
    std::uint64_t date;
  };
  thread_local memo latest{};
  const std::uint64_t date = routes_ended.load(std::memory_order_acquire);
  if (comm == latest.comm && date == latest.date) return latest.found;
  if (!can_have_route(comm)) return nullptr;
  if (last_route* last = last_route_of(comm)) {
    if (last->found == nullptr) {
      last->owned = std::make_unique<attachment>(comm, settings_);
      last->found = last->owned.get();
    }
    return last->found;
  }
  std::optional<attachment*> found = attached_to(comm);
  if (!found) return nullptr;
  if (*found == nullptr) {
    auto made = std::make_unique<attachment>(comm, settings_);
    mpi::throw_on_error(MPI_Comm_set_attr(comm, key_, made.get()), "MPI_Comm_set_attr");
    found = made.release();
  }
  latest = {comm, *found, date};
  return *found;
}

int router::free(MPI_Comm* comm, int (*host)(MPI_Comm*)) {
  if (comm == nullptr || !can_have_route(*comm) || *comm == MPI_COMM_WORLD) return host(comm);
  const std::optional<attachment*> found = attached_to(*comm);
  if (!found) return host(comm);
  farewell last(*comm, *found);
  MPI_Comm_set_attr(*comm, ending_key_, *found);  // the newest attribute is deleted first
  return host(comm);
}

}  // namespace upsweep::pmpi
