// Who calls the drop-in, and whom it calls: the program, the host's Fortran bindings, and other
// profiling libraries, which are "tools" here.
//
// Bindings and tools reach MPI by its PMPI names, so the drop-in defines those too, and lies under
// them whatever the order of loading. A program's own call of a PMPI name stays the host's.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace upsweep::pmpi {

/// The definitions of one MPI function that the drop-in hides.
struct successor {
  /// Takes the PMPI name.
  explicit successor(const char* name);

  void* host;
  /// That of a tool loaded after the drop-in, or null.
  void* tool = nullptr;
  /// Whether that calls the PMPI name, and so the drop-in. Some look the host's function up.
  bool tool_returns = false;
};

/// The definition of a Fortran procedure that the drop-in hides.
struct fortran_binding {
  explicit fortran_binding(const char* symbol);

  void* function;
  /// Whether the host's bindings were compiled by GNU Fortran 8 or later.
  bool is_gnu = false;
};

enum class caller : std::uint8_t { upsweep, fortran_bindings, other };

/// Takes a return address. The library that it lies in then stays loaded.
caller caller_at(const void* address);

/// Set on all ranks if any has a tool, whose tail calls cannot be told from the program's calls.
inline bool serves_every_caller = false;

/// Says, for a scope, whether this thread is in a tool that the drop-in called. A tail call from
/// there returns to the drop-in, but is the program's.
class in_tool {
 public:
  explicit in_tool(bool is) : outer_(serves_every_caller && std::exchange(now, is)) {}
  ~in_tool() {
    if (serves_every_caller) now = outer_;
  }
  in_tool(const in_tool&) = delete;
  in_tool& operator=(const in_tool&) = delete;

  static inline thread_local bool now = false;

 private:
  bool outer_;
};

/// Whether a call of a collective's PMPI name that returns to `address` stands for its MPI name.
inline bool is_for_program(const void* address) {
  const caller who = caller_at(address);
  if (who == caller::fortran_bindings) return true;
  return serves_every_caller && (who == caller::other || in_tool::now);
}

struct tool {
  std::string path;
  /// False if it comes after the drop-in and does not call it back.
  bool sees_taken_calls;
};

/// The libraries, or the program, that define a collective of those that the drop-in takes.
std::vector<tool> find_tools();

/// What MPI_Init or MPI_Init_thread goes on to. A tool always gets it, whatever it then calls.
void* next_initialiser(const char* pmpi_name);

}  // namespace upsweep::pmpi
