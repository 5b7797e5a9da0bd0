// One call of an MPI collective: from its arguments to a job, or else to the host.
#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>

#include "mpi/pmpi/session.hpp"

namespace upsweep::pmpi {
namespace {

using collectives::collective;
using mpi::job;
using mpi::route;

constexpr type_map no_type{};

/// One of this rank's arrays. It has no blocks if the call does not use it here.
struct side {
  const void* base = nullptr;
  std::size_t count = 0, first_block = 0, blocks = 0;
  const type_map* type = &no_type;
  std::optional<type_map> derived;

  [[nodiscard]] std::size_t block_bytes() const { return count * type->size; }

  [[nodiscard]] bool has_length() const { return type->shape != type_map::form::invalid; }

  [[nodiscard]] bool is_packed_first() const { return blocks != 0 && !type->is_plain(); }

  /// False for arguments that the host will refuse.
  [[gnu::always_inline]] bool accept(const buffer& given, std::size_t block_count,
                                     const datatypes& types, const type_map& seen = no_type) {
    if (block_count == 0) return true;
    base = given.base;
    count = given.count;
    blocks = block_count;
    const bool is_seen = seen.shape != type_map::form::invalid && seen.handle == given.type;
    if (given.count >= 0) type = is_seen ? &seen : &types.describe(given.type, derived);
    return base != MPI_IN_PLACE && has_length();
  }

  [[gnu::always_inline]] void require_address() const {
    if (blocks != 0) pmpi::require_address(base, *type);
  }

  /// Where the packed blocks are, or are to go. Only an output is ever written.
  std::byte* place(staging& room) const {
    if (blocks == 0) return nullptr;
    if (!type->is_plain()) return room.allocate(blocks * block_bytes());
    return static_cast<std::byte*>(const_cast<void*>(base)) + first_block * block_bytes();
  }

  [[gnu::always_inline]] std::byte* read(staging& room) const {
    std::byte* packed = place(room);
    if (is_packed_first()) type->pack(base, first_block * count, blocks * count, packed);
    return packed;
  }

  void write(const std::byte* packed) const {
    if (is_packed_first()) type->unpack(packed, blocks * count, const_cast<void*>(base));
  }
};

/// A side that is packed or unpacked piece by piece, so that it needs no copy of its own.
class packed_side final : public mpi::packed_array {
 public:
  explicit packed_side(const side& of) : side_(of) {}

  /// MPI packs only whole elements, at which the pieces of a move need not end.
  [[nodiscard]] bool suits(collective kind) const {
    return !side_.is_packed_first() || side_.type->runs != nullptr || has_operator(kind);
  }

  void read(std::byte* to, std::size_t at, std::size_t bytes) const override {
    side_.type->pack_bytes(side_.base, side_.first_block * side_.block_bytes() + at, bytes, to);
  }
  void write(std::size_t at, const std::byte* from, std::size_t bytes) const override {
    side_.type->unpack_bytes(from, at, bytes, const_cast<void*>(side_.base));
  }

 private:
  const side& side_;
};

/// Works out what this rank reads and what it writes, by the rules of MPI_IN_PLACE.
bool find_sides(collective kind, const arguments& call, const route& group, const datatypes& types,
                side& in, side& out) {
  using enum collectives::collective;
  auto blocks = blocks_of(kind, group.rank(), group.size(), call.root);
  const bool is_root = group.rank() == call.root;
  const buffer* sent = &call.send;
  if (kind == broadcast && is_root) {
    sent = &call.receive;
    blocks = {1, 0};
  } else if (kind == scatter) {
    if (is_root && call.receive.base == MPI_IN_PLACE) blocks.out = 0;
  } else if (call.send.base == MPI_IN_PLACE && blocks.out != 0) {
    sent = &call.receive;
    if (kind == gather || kind == allgather) in.first_block = group.rank();
  }
  if (kind == exclusive_scan && group.rank() == 0) blocks.out = 0;
  const bool reads = in.accept(*sent, blocks.in, types);
  return out.accept(call.receive, blocks.out, types, *in.type) && reads;
}

/// All that a rank works out by itself, and so all that can fail on it alone.
class local_part {
 public:
  local_part(collective kind, const arguments& call)
      : work{kind, nullptr, nullptr, 0, call.root}, operator_(call.op) {}
  local_part(const local_part&) = delete;
  local_part& operator=(const local_part&) = delete;

  /// Even if the host is to have the call, or if it throws, `work` has the length that the other
  /// ranks most likely have, where that is known.
  outcome prepare(const arguments& call, const route& group, const datatypes& types) {
    if (call.root < 0 || call.root >= group.size()) return outcome::invalid;
    const collective kind = work.kind;
    const bool is_valid = find_sides(kind, call, group, types, in_, out_);
    // The side that every rank has, or else the other.
    const bool by_input = kind == collective::scatter ? !out_.has_length() : in_.has_length();
    const side& usual = by_input ? in_ : out_;
    if (!is_valid && !usual.has_length()) work.root = no_known_call;
    if (has_operator(kind)) {
      const combiner* op = operator_.on(*usual.type);
      if (op == nullptr) return is_valid ? outcome::no_operator : outcome::invalid;
      work.op = op;
    }
    work.bytes = usual.block_bytes();
    if (!is_valid) return outcome::invalid;
    require_equal_blocks();
    if (work.bytes == 0) return outcome::taken;
    in_.require_address();
    out_.require_address();
    if (packs() && packed_in_.suits(kind) && packed_out_.suits(kind) &&
        group.packs_in_pieces(work)) {
      place_in_pieces();
    } else if (!packs() || group.takes_packed(work)) {
      place_arrays(group.rank());
    }
    return outcome::taken;
  }

  /// Whether a whole array must be packed or unpacked at once.
  [[nodiscard]] bool packs() const {
    return (in_.is_packed_first() || out_.is_packed_first()) && !in_pieces_;
  }
  void finish() const {
    if (!in_pieces_) out_.write(work.out);
  }

  job work;

 private:
  static constexpr int no_known_call = -1;  // as a root, which no plan has

  void require_equal_blocks() const {
    const std::size_t sent = in_.block_bytes(), received = out_.block_bytes();
    if (in_.blocks == 0 || out_.blocks == 0 || sent == received) return;
    throw mpi::error("upsweep: a rank sends blocks of " + std::to_string(sent) +
                         " bytes, but receives blocks of " + std::to_string(received),
                     sent > received ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT);
  }

  void place_in_pieces() {
    in_pieces_ = true;
    in_.is_packed_first() ? void(work.packed_in = &packed_in_)
                          : void(work.in = in_.place(in_room_));
    out_.is_packed_first() ? void(work.packed_out = &packed_out_)
                           : void(work.out = out_.place(out_room_));
  }

  void place_arrays(int rank) {
    std::byte* input = in_.read(in_room_);
    work.in = input;
    work.out = out_.place(out_room_);
    if (out_.blocks == 0) {
      // A rank that gets nothing runs in place, which leaves its input as it is.
      work.out = input + (work.kind == collective::scatter ? rank * work.bytes : 0);
    } else {
      mpi::is_in_place(work, {in_.blocks, out_.blocks}, rank);
    }
  }

  side in_, out_;
  packed_side packed_in_{in_}, packed_out_{out_};
  bool in_pieces_ = false;
  call_operator operator_;
  staging in_room_, out_room_;
};

outcome run_call(collective kind, const arguments& call, route& group) {
  const auto scope = group.begin();
  local_part own(kind, call);
  outcome how = outcome::invalid;
  try {
    how = own.prepare(call, group, active->types);
  } catch (...) {
    group.withdraw(own.work);
    throw;
  }
  if (how != outcome::taken || (own.work.bytes == 0 && kind != collective::barrier)) {
    how == outcome::taken ? group.pass_empty(own.work) : group.withdraw(own.work);
    return how;
  }
  if (!group.run(own.work, own.packs())) {
    if (own.packs()) return outcome::packed_move;
    return group.shares_memory() ? outcome::hosts_move : outcome::unshared_move;
  }
  own.finish();
  return outcome::taken;
}

}  // namespace

[[gnu::noinline]] void refuse_null() {
  throw mpi::error("upsweep: a buffer is null", MPI_ERR_BUFFER);
}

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

verdict take(collective kind, const arguments& call) {
  return on_route(call.comm, [&](attachment& found) { return run_call(kind, call, *found.route); });
}

}  // namespace upsweep::pmpi
