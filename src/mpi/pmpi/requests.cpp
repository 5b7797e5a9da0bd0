#include "mpi/pmpi/requests.hpp"

#include <algorithm>
#include <utility>

namespace upsweep::pmpi {
namespace {

struct watch_list {
  std::mutex lock;
  /// A host may give one handle to all calls that complete at once.
  request_scope::entries entries;
};

// These are never destroyed, since MPI may be called while the process exits.

watch_list& watched() {
  static watch_list& all = *new watch_list;
  return all;
}

}  // namespace

kept_handles<MPI_Datatype>& kept_types() {
  static auto& all = *new kept_handles<MPI_Datatype>(MPI_DATATYPE_NULL, PMPI_Type_free);
  return all;
}

kept_handles<MPI_Op>& kept_operators() {
  static auto& all = *new kept_handles<MPI_Op>(MPI_OP_NULL, PMPI_Op_free);
  return all;
}

kept_handles<MPI_Comm>& kept_communicators() {
  static auto& all = *new kept_handles<MPI_Comm>(MPI_COMM_NULL, PMPI_Comm_free);
  return all;
}

void watch(MPI_Request request, std::unique_ptr<pending> rest) {
  const std::scoped_lock hold(watched().lock);
  watched().entries.emplace(request, std::move(rest));
  ++watched_requests;
}

request_scope::request_scope(const MPI_Request* requests, int count) {
  if (requests == nullptr) return;
  watch_list& all = watched();
  const std::scoped_lock hold(all.lock);
  for (const MPI_Request* request = requests; request < requests + count; ++request) {
    while (auto entry = all.entries.extract(*request)) held_.push_back({request, std::move(entry)});
  }
}

request_scope::~request_scope() {
  for (held& each : held_) {
    if (*each.request == MPI_REQUEST_NULL) {
      --watched_requests;
    } else {
      const std::scoped_lock hold(watched().lock);
      watched().entries.insert(std::move(each.entry));
    }
  }
}

/// The collectives among the requests get equal parts of the call's time.
void request_scope::share_time(std::uint64_t calls_each) {
  if (!reporting) return;
  const auto time_of = [](const held& each) { return each.entry.mapped()->time; };
  const auto spent = tally::now() - start_;
  const auto parts = std::ssize(held_) - std::ranges::count(held_, nullptr, time_of);
  for (const held& each : held_) {
    if (tally* time = time_of(each)) time->add(calls_each, spent / parts);
  }
}

int request_scope::after_completion(int code) {
  for (const held& each : held_) {
    if (*each.request != MPI_REQUEST_NULL) continue;
    const int own = each.entry.mapped()->finish();
    if (code == MPI_SUCCESS) code = own;
  }
  share_time(0);
  return code;
}

int request_scope::after_inquiry(int code) {
  for (const held& each : held_) {
    pending& rest = *each.entry.mapped();
    int is_complete = 0;
    // The entry is held, so this call finds none.
    if (rest.is_in_use()) PMPI_Request_get_status(*each.request, &is_complete, MPI_STATUS_IGNORE);
    const int own = is_complete != 0 ? rest.finish() : MPI_SUCCESS;
    if (code == MPI_SUCCESS) code = own;
  }
  share_time(0);
  return code;
}

int request_scope::after_start(int code) {
  share_time(1);
  return code;
}

// It is an error to free a collective's request before it completes, but a host may let that pass.
int request_scope::after_free(int code) {
  for (held& each : held_) {
    std::unique_ptr<pending>& rest = each.entry.mapped();
    if (*each.request == MPI_REQUEST_NULL && rest->is_in_use()) (void)rest.release();
  }
  return code;
}

}  // namespace upsweep::pmpi
