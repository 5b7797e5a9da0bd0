// For tests that run on several ranks. Use EXPECT, not ASSERT: a rank that returns early from a
// test leaves the others waiting.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <exception>
#include <functional>
#include <initializer_list>
#include <string>

#include <upsweep/mpi/communicator.hpp>

namespace upsweep::test {

using group_body = std::function<void(mpi::communicator&)>;

/// Calls `body` on a communicator of each size that the job has the ranks for. Groups that fit
/// side by side run at once.
void for_each_group(std::initializer_list<int> sizes, const group_body& body);

inline void for_each_group(const group_body& body) {
  for_each_group({12, 8, 4, 7, 5, 3, 2, 1}, body);
}

/// Makes a body that runs `body` through shared memory, and then over messages.
inline group_body both_ways(const group_body& body) {
  return [body](mpi::communicator& comm) {
    EXPECT_EQ(comm.uses_shared_memory(), comm.size() > 1);
    body(comm);
    SCOPED_TRACE("over messages");
    mpi::communicator apart(comm.native(), {.shared_memory = false});
    body(apart);
  };
}

/// Makes a body that runs `body` with the ranks on several nodes: in runs of three, in turn on
/// three nodes, and on uneven ones without shared memory.
inline group_body on_several_nodes(const group_body& body) {
  return [body](mpi::communicator& comm) {
    const int r = comm.rank();
    int placement = 0;
    for (const int node : {r / 3, r % 3, r == 2 ? 0 : r < 5 ? 1 : 2}) {
      SCOPED_TRACE("placement " + std::to_string(++placement));
      mpi::communicator placed(comm.native(), {.shared_memory = placement != 3, .node = node});
      body(placed);
    }
  };
}

/// How often this process has called operator new.
std::size_t allocations();

/// The message of the `Error` that `body` throws, or "" if it returns.
template <class Error = mpi::error>
std::string message_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& thrown) {
    return thrown.what();
  }
  return "";
}

}  // namespace upsweep::test

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)
