// Failing on all ranks. A rank that fails holds its exception until it has done everything that
// the others wait for, and they learn of the failure from that. So none is left waiting.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <exception>
#include <string>

#include <upsweep/mpi/executor.hpp>

namespace upsweep::mpi {

/// One rank's exception, as all ranks know it.
struct failure_report {
  std::string text;
  bool is_invalid_argument = false;
};

/// The first exception of this rank's part in a call.
class held_failure {
 public:
  /// Gives what `body` gives or, if that throws, an empty value.
  template <class Body>
  auto guard(Body body) -> decltype(body()) {
    try {
      return body();
    } catch (...) {
      if (!thrown_) thrown_ = std::current_exception();
      return decltype(body())();
    }
  }

  explicit operator bool() const { return thrown_ != nullptr; }

  void rethrow_if_any() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

  /// Collective, once all ranks know that rank `failed` holds an exception.
  [[nodiscard]] failure_report report_of(int failed, MPI_Comm comm) const;

 private:
  std::exception_ptr thrown_;
};

// The errors that one rank causes on another. They are the same whichever way a call goes.

[[gnu::cold]] error failure_of(int rank);

/// Takes the lengths in bytes. If those are equal, something else differs.
[[gnu::cold]] error disagreement(std::size_t theirs, std::size_t own);

}  // namespace upsweep::mpi
