#include "mpi/pmpi/take.hpp"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>

#include "mpi/pmpi/session.hpp"

namespace upsweep::pmpi {
namespace {

// Up to this length, packing a whole message at once is as fast as the host's packing in parts.
constexpr std::size_t longest_packed_move = 65536;

/// One of this rank's arrays. It has no blocks if the call does not use it here.
struct side {
  const void* base = nullptr;
  std::size_t count = 0, first_block = 0, blocks = 0;
  layout type{};

  [[nodiscard]] std::size_t block_bytes() const { return count * type.size; }

  [[nodiscard]] bool is_packed_first() const { return blocks != 0 && !type.is_plain(); }

  /// False for arguments that the host will refuse.
  bool accept(const buffer& given, std::size_t block_count, const datatypes& types) {
    if (block_count == 0) return true;
    base = given.base;
    count = given.count;
    blocks = block_count;
    type = types.describe(given.type);
    return base != MPI_IN_PLACE && given.count >= 0 && type.shape != layout::form::invalid;
  }

  void require_address() const {
    if (blocks != 0 && base == nullptr && type.shape != layout::form::general) {
      throw mpi::error("upsweep: a buffer is null", MPI_ERR_BUFFER);
    }
  }

  /// Where the packed blocks are, or are to go. Only an output is ever written.
  std::byte* place(staging& room) const {
    if (blocks == 0) return nullptr;
    if (!type.is_plain()) return room.allocate(blocks * block_bytes());
    return static_cast<std::byte*>(const_cast<void*>(base)) + first_block * block_bytes();
  }

  std::byte* read(staging& room) const {
    std::byte* packed = place(room);
    if (is_packed_first()) type.pack(base, first_block * count, blocks * count, packed);
    return packed;
  }

  void write(const std::byte* packed) const {
    if (is_packed_first()) {
      type.unpack(packed, blocks * count, const_cast<void*>(base));
    }
  }
};

/// Works out what this rank reads and what it writes, by the rules of MPI_IN_PLACE.
bool find_sides(collective kind, const arguments& call, const route& group, const datatypes& types,
                side& in, side& out) {
  using enum collectives::collective;
  auto blocks = blocks_of(kind, group.rank(), group.size(), call.root);
  const bool is_root = group.rank() == call.root;
  const buffer* source = &call.send;
  if (kind == broadcast && is_root) {
    source = &call.receive;
    blocks = {1, 0};
  } else if (kind == scatter) {
    if (is_root && call.receive.base == MPI_IN_PLACE) blocks.out = 0;
  } else if (call.send.base == MPI_IN_PLACE && blocks.out != 0) {
    source = &call.receive;
    if (kind == gather || kind == allgather) in.first_block = group.rank();
  }
  if (kind == exclusive_scan && group.rank() == 0) blocks.out = 0;
  return in.accept(*source, blocks.in, types) && out.accept(call.receive, blocks.out, types);
}

/// False if the host is to run the call.
bool run_call(collective kind, const arguments& call, session& self) {
  route* group = self.routes.find(call.comm);
  if (group == nullptr || !group->is_handled() || call.root < 0 || call.root >= group->size()) {
    return false;
  }
  side in, out;
  if (!find_sides(kind, call, *group, self.types, in, out)) return false;
  const side& either = in.blocks != 0 ? in : out;
  job work{kind, nullptr, nullptr, either.block_bytes(), call.root};

  const user_operator users{call.op, &either.type};
  combiner users_combiner;
  if (has_operator(kind)) {
    const std::size_t index = std::ranges::find(predefined_ops, call.op) - predefined_ops.begin();
    if (index == predefined_ops.size()) {
      if (either.type.size > INT_MAX) return false;  // more than MPI_Pack can count
      work.op = &(users_combiner = users.as_combiner());
    } else {
      if (either.type.ops == nullptr || (*either.type.ops)[index].apply == nullptr) return false;
      work.op = &(*either.type.ops)[index];
    }
  }
  if (in.blocks != 0 && out.blocks != 0 && in.block_bytes() != out.block_bytes()) {
    throw mpi::error("upsweep: a rank sends blocks of " + std::to_string(in.block_bytes()) +
                         " bytes, but receives blocks of " + std::to_string(out.block_bytes()),
                     in.block_bytes() > out.block_bytes() ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT);
  }
  if (kind != collective::barrier) {
    if (work.bytes == 0) return true;
    in.require_address();
    out.require_address();
  }

  const way how = group->choose(work);
  if (how == way::host) return false;
  const std::size_t blocks = kind == collective::broadcast ? 1 : group->size();
  if (!has_operator(kind) && work.bytes * blocks > longest_packed_move &&
      group->holds_on_any_rank(in.is_packed_first() || out.is_packed_first())) {
    return false;
  }
  staging in_room, out_room;
  std::byte* input = in.read(in_room);
  work.in = input;
  work.out = out.place(out_room);
  if (out.blocks == 0) {
    // A rank that gets nothing runs in place, which leaves its input as it is.
    work.out = input + (kind == collective::scatter ? group->rank() * work.bytes : 0);
  }
  group->run(how, work);
  out.write(work.out);
  return true;
}

/// The error code for the exception that is being handled.
[[gnu::noinline]] int explain_failure(MPI_Comm comm) {
  int code = MPI_ERR_OTHER;
  std::string why = "upsweep: an exception of unknown type";
  try {
    throw;
  } catch (const mpi::error& failure) {
    code = failure.code();
    why = failure.what();
  } catch (const std::bad_alloc&) {
    code = MPI_ERR_NO_MEM;
    why = "upsweep: out of memory";
  } catch (const std::invalid_argument& failure) {
    code = MPI_ERR_BUFFER;
    why = failure.what();
  } catch (const std::exception& failure) {
    why = failure.what();
  } catch (...) {
  }
  // The host's last words would not name the cause.
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(comm, &handler);
  if (handler == MPI_ERRORS_ARE_FATAL) std::fprintf(stderr, "%s\n", why.c_str());
  MPI_Errhandler_free(&handler);
  return code;
}

}  // namespace

std::optional<int> take(collective kind, const arguments& call) {
  int code = MPI_SUCCESS;
  bool taken = true;
  try {
    taken = active != nullptr && run_call(kind, call, *active);
  } catch (...) {
    code = explain_failure(call.comm);
  }
  count_call(kind, taken);
  // The handler may throw, or jump.
  if (code != MPI_SUCCESS) MPI_Comm_call_errhandler(call.comm, code);
  return taken ? std::optional(code) : std::nullopt;
}

}  // namespace upsweep::pmpi
