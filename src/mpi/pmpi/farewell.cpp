#include "mpi/pmpi/farewell.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

namespace upsweep::pmpi {
namespace {

thread_local farewell* innermost = nullptr;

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

last_route* within_farewell(MPI_Comm comm) {
  farewell* next = innermost;
  while (next != nullptr && next->comm != comm) next = next->outer;
  return next != nullptr ? &next->last : nullptr;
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

}  // namespace

last_route* last_route_of(MPI_Comm comm) {
  last_route* last = within_farewell(comm);
  return last != nullptr ? last : after_farewell(comm);
}

farewell::farewell(MPI_Comm freed, attachment* attached)
    : comm(freed), last{attached}, outer(std::exchange(innermost, this)) {
  after_farewell(comm);  // drops what an earlier owner of the handle left
}

farewell::~farewell() { innermost = outer; }

int notice_end(MPI_Comm comm, int, void* attached, void*) {
  if (within_farewell(comm) != nullptr) return MPI_SUCCESS;
  MPI_Comm_set_name(comm, name_of_ended);
  const std::scoped_lock hold(ended_late().lock);
  ended_late().routes.emplace(comm, last_route{static_cast<attachment*>(attached)});
  any_ended_late = true;
  return MPI_SUCCESS;
}

}  // namespace upsweep::pmpi
