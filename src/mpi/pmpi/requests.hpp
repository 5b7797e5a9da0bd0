// The requests whose completion the drop-in must see. They are the host's own, so they mix with any
// others in every Wait and Test call.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "mpi/pmpi/report.hpp"

namespace upsweep::pmpi {

/// What is left to do when a request completes. By itself it only gathers time for the report.
class pending {
 public:
  explicit pending(tally* gets_time) : time(gets_time) {}
  virtual ~pending() = default;
  pending(const pending&) = delete;
  pending& operator=(const pending&) = delete;

  /// Follows completion, perhaps more than once. Gives an error code, after the handler's call.
  virtual int finish() { return MPI_SUCCESS; }

  /// Whether the host or the drop-in still uses this until the request completes.
  [[nodiscard]] virtual bool is_in_use() const { return false; }

  /// May be null.
  tally* const time;
};

/// How many requests are watched. While there are none, a Wait or Test goes straight to the host.
inline std::atomic<std::size_t> watched_requests = 0;

/// Several for one request are finished in this order.
void watch(MPI_Request request, std::unique_ptr<pending> rest);

/// Spans a call of the host's on some requests. It holds their entries meanwhile, since another
/// thread may be given a handle as soon as the host is done with it.
class request_scope {
 public:
  request_scope(const MPI_Request* requests, int count);
  ~request_scope();
  request_scope(const request_scope&) = delete;
  request_scope& operator=(const request_scope&) = delete;

  /// After a Wait or Test that gave `code`: finishes and forgets the requests that are now null.
  int after_completion(int code);

  /// After a call that may have shown requests to be complete, but keeps them.
  int after_inquiry(int code);

  /// After MPI_Start, which is a persistent collective's call.
  int after_start(int code);

  int after_free(int code);

  using entries = std::multimap<MPI_Request, std::unique_ptr<pending>>;

 private:
  struct held {
    const MPI_Request* request;
    entries::node_type entry;
  };

  void share_time(std::uint64_t calls_each);

  std::vector<held> held_;
  tally::clock::time_point start_ = tally::now();
};

/// Handles that unfinished calls use. The program may free one meanwhile, and a copy
/// would not do, since a user's function may compare handles. So the freeing waits.
template <class Handle>
class kept_handles {
 public:
  kept_handles(Handle null, int (*freer)(Handle*)) : null_(null), free_(freer) {}

  void keep(Handle handle) {
    const std::scoped_lock hold(lock_);
    ++uses_[handle].calls;
    any_ = true;
  }

  void release(Handle handle) {
    std::unique_lock hold(lock_);
    const auto entry = uses_.find(handle);
    if (--entry->second.calls != 0) return;
    const int frees = entry->second.frees;
    uses_.erase(entry);
    any_ = !uses_.empty();
    hold.unlock();
    for (int i = 0; i < frees; ++i) {
      Handle copy = handle;
      free_(&copy);
    }
  }

  /// The program's call.
  template <class Host>
  int free(Handle* handle, Host host) {
    if (any_ && handle != nullptr) {
      const std::scoped_lock hold(lock_);
      if (const auto entry = uses_.find(*handle); entry != uses_.end()) {
        ++entry->second.frees;
        *handle = null_;
        return MPI_SUCCESS;
      }
    }
    return host(handle);
  }

 private:
  struct use {
    /// MPI_Type_get_contents may give one handle again, to be freed again.
    int calls = 0, frees = 0;
  };

  Handle null_;
  int (*free_)(Handle*);
  std::mutex lock_;
  std::map<Handle, use> uses_;
  std::atomic<bool> any_ = false;
};

kept_handles<MPI_Datatype>& kept_types();
kept_handles<MPI_Op>& kept_operators();
kept_handles<MPI_Comm>& kept_communicators();

}  // namespace upsweep::pmpi
