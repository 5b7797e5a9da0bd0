#include "mpi/pmpi/datatypes.hpp"

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include <upsweep/mpi/executor.hpp>

#include "collectives/copy.hpp"

namespace upsweep::pmpi {
namespace {

using mpi::throw_on_error;

/// `base` may be MPI_BOTTOM, or lie outside any object, so this is not pointer arithmetic.
void* offset_by(const void* base, MPI_Aint bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(base) + bytes);
}

/// An array as MPI_Pack takes it. MPICH 4.0 refuses MPI_BOTTOM there, so an array at that address
/// is described from another.
struct elements {
  elements(void* start, int n, MPI_Datatype each) : base(start), count(n), type(each) {
    if (start != nullptr) return;
    MPI_Aint back = 0;
    MPI_Get_address(this, &back);
    back = -back;
    throw_on_error(MPI_Type_create_hindexed(1, &n, &back, each, &type), "MPI_Type_create_hindexed");
    MPI_Type_commit(&type);
    base = this;
    count = 1;
  }
  ~elements() {
    if (base == this) MPI_Type_free(&type);
  }
  elements(const elements&) = delete;
  elements& operator=(const elements&) = delete;

  void* base;
  int count;
  MPI_Datatype type;
};

/// Calls body(first, count) on consecutive parts of at most `longest` elements, or else of one.
template <class Body>
void in_batches(std::size_t count, std::size_t longest, Body body) {
  longest = std::max<std::size_t>(1, longest);
  for (std::size_t first = 0; first < count; first += longest) {
    body(first, static_cast<int>(std::min(longest, count - first)));
  }
}

/// How `type` was made, or MPI_UNDEFINED if MPI_Type_get_contents cannot tell.
int constructor_of(MPI_Datatype type) {
  int constructor = MPI_UNDEFINED;
#if MPI_VERSION >= 4
  MPI_Count integers = 0, addresses = 0, large_counts = 0, types = 0;
  MPI_Type_get_envelope_c(type, &integers, &addresses, &large_counts, &types, &constructor);
  if (large_counts != 0) return MPI_UNDEFINED;
#else
  int integers = 0, addresses = 0, types = 0;
  MPI_Type_get_envelope(type, &integers, &addresses, &types, &constructor);
#endif
  return constructor;
}

/// Whether `type` only repeats a predefined one.
bool is_repetition(MPI_Datatype type) {
  const int constructor = constructor_of(type);
  if (constructor != MPI_COMBINER_DUP && constructor != MPI_COMBINER_CONTIGUOUS) {
    return constructor == MPI_COMBINER_NAMED;
  }
  int count = 0;
  MPI_Aint no_address = 0;
  MPI_Datatype part = MPI_DATATYPE_NULL;
  MPI_Type_get_contents(type, constructor == MPI_COMBINER_DUP ? 0 : 1, 0, 1, &count, &no_address,
                        &part);
  const bool repeats = is_repetition(part);
  const int inner = constructor_of(part);
  if (inner != MPI_COMBINER_NAMED && inner != MPI_COMBINER_F90_REAL &&
      inner != MPI_COMBINER_F90_COMPLEX && inner != MPI_COMBINER_F90_INTEGER) {
    MPI_Type_free(&part);
  }
  return repeats;
}

/// What is remembered of a type. Many types may have the same, and it lasts as long as the process.
struct element_layout {
  type_map::form shape;
  std::optional<run_list> runs;
};
const element_layout plain_layout{type_map::form::plain, {}};
const element_layout general_layout{type_map::form::general, {}};

const element_layout& padded_layout(const run_list& runs) {
  constexpr std::size_t most_kept = 4096;  // for a program that never stops making new ones
  static std::mutex lock;
  static auto& kept = *new std::map<run_list, element_layout>;  // MPI may be called at exit
  const std::scoped_lock hold(lock);
  if (kept.size() == most_kept && !kept.contains(runs)) return general_layout;
  return kept.try_emplace(runs, element_layout{type_map::form::padded, runs}).first->second;
}

/// How many described types have ended. A handle may be used again, so this dates what a thread
/// remembers.
std::atomic<std::uint64_t> types_ended = 0;

int count_end(MPI_Datatype, int, void*, void*) {
  ++types_ended;
  return MPI_SUCCESS;
}

/// Of a type that is described as general. Its parts may be in any order, so a short type is tried:
/// each byte is marked with its position, one digit of that at a time.
const element_layout& layout_of(const type_map& type) {
  constexpr MPI_Aint longest_tried = 4096;
  MPI_Aint true_lower = 0, true_extent = 0;
  MPI_Type_get_true_extent(type.handle, &true_lower, &true_extent);
  const auto size = static_cast<MPI_Aint>(type.size);
  if (size == 0 || size > true_extent || true_lower < 0) return general_layout;
  if (true_lower == 0 && true_extent == size && type.extent == size && is_repetition(type.handle)) {
    return plain_layout;
  }
  if (true_lower > longest_tried - true_extent) return general_layout;
  std::vector<std::byte> marked(true_lower + true_extent), digits(2 * type.size);
  for (const int digit : {0, 1}) {
    for (std::size_t i = 0; i < marked.size(); ++i) {
      marked[i] = static_cast<std::byte>(i >> 8 * digit);
    }
    type.pack(marked.data(), 0, 1, digits.data() + digit * type.size);
  }
  run_list runs(type.extent);
  for (std::size_t i = 0; i < type.size; ++i) {
    const auto low = std::to_integer<unsigned>(digits[i]);
    if (!runs.add(low | std::to_integer<unsigned>(digits[type.size + i]) << 8))
      return general_layout;
  }
  return runs.is_plain() ? plain_layout : padded_layout(runs);
}

/// Room for `count` elements as their type map places them. Returns the address of element 0.
/// The lower bound says nothing of where the data is: that of absolute addresses may be 0. A user's
/// function may assign whole structs, so there is room on both sides for what the extent adds.
void* unpacked_room(const type_map& type, std::size_t count, staging& room) {
  constexpr MPI_Aint most_padding = 16 << 20;  // beyond it, an extent is a stride and no struct
  MPI_Aint true_lower = 0, true_extent = 0;
  MPI_Type_get_true_extent(type.handle, &true_lower, &true_extent);
  const auto padding = std::clamp<MPI_Aint>(std::abs(type.extent) - true_extent, 0, most_padding);
  const MPI_Aint last = static_cast<MPI_Aint>(count - 1) * type.extent;
  const MPI_Aint low = (true_lower - padding + std::min<MPI_Aint>(last, 0)) &
                       -static_cast<MPI_Aint>(staging::alignment);
  const MPI_Aint high = true_lower + true_extent + padding + std::max<MPI_Aint>(last, 0);
  return offset_by(room.allocate(high - low), -low);
}

void apply_user(const void* context, void* to, const void* left, const void* right,
                std::size_t count) {
  const auto& op = *static_cast<const user_operator*>(context);
  const type_map& type = *op.type;
  auto* results = static_cast<std::byte*>(to);
  const auto *a = static_cast<const std::byte*>(left), *b = static_cast<const std::byte*>(right);
  // MPI's operators put the result in place of the right operand.
  const auto reduce = [&](const void* in, void* inout, int n) {
    throw_on_error(MPI_Reduce_local(in, inout, n, type.handle, op.handle), "MPI_Reduce_local");
  };

  constexpr std::size_t cached_bytes = 16384;
  const std::size_t stride = std::max<std::size_t>(type.size, std::abs(type.extent));
  const std::size_t batch = std::clamp<std::size_t>(cached_bytes / stride, 1, count);
  staging left_room, right_room;
  if (type.is_plain()) {
    std::byte* saved = to == left ? left_room.allocate(batch * type.size) : nullptr;
    return in_batches(count, batch, [&](std::size_t first, int n) {
      const std::size_t at = first * type.size, bytes = n * type.size;
      if (saved != nullptr) collectives::copy_bytes(saved, a + at, bytes);
      if (to != right) collectives::copy_bytes(results + at, b + at, bytes);
      reduce(saved != nullptr ? saved : a + at, results + at, n);
    });
  }
  void *in = unpacked_room(type, batch, left_room), *inout = unpacked_room(type, batch, right_room);
  in_batches(count, batch, [&](std::size_t first, int n) {
    type.unpack(a + first * type.size, n, in);
    type.unpack(b + first * type.size, n, inout);
    reduce(in, inout, n);
    type.pack(inout, 0, n, results + first * type.size);
  });
}

}  // namespace

void type_map::pack(const void* base, std::size_t first, std::size_t count, std::byte* to) const {
  if (shape == form::padded) {
    return runs->pack(to, static_cast<const std::byte*>(base), first * size, count * size);
  }
  in_batches(count, INT_MAX / size, [&](std::size_t done, int n) {
    const elements from(offset_by(base, static_cast<MPI_Aint>(first + done) * extent), n, handle);
    int position = 0;
    throw_on_error(MPI_Pack(from.base, from.count, from.type, to + done * size,
                            static_cast<int>(n * size), &position, packer),
                   "MPI_Pack");
  });
}

void type_map::unpack(const std::byte* from, std::size_t count, void* base) const {
  if (shape == form::padded) {
    return runs->unpack(static_cast<std::byte*>(base), from, 0, count * size);
  }
  in_batches(count, INT_MAX / size, [&](std::size_t done, int n) {
    const elements to(offset_by(base, static_cast<MPI_Aint>(done) * extent), n, handle);
    int position = 0;
    throw_on_error(MPI_Unpack(from + done * size, static_cast<int>(n * size), &position, to.base,
                              to.count, to.type, packer),
                   "MPI_Unpack");
  });
}

void type_map::pack_bytes(const void* base, std::size_t at, std::size_t bytes,
                          std::byte* to) const {
  if (runs == nullptr) return pack(base, at / size, bytes / size, to);
  runs->pack(to, static_cast<const std::byte*>(base), at, bytes);
}

void type_map::unpack_bytes(const std::byte* from, std::size_t at, std::size_t bytes,
                            void* base) const {
  if (runs != nullptr) return runs->unpack(static_cast<std::byte*>(base), from, at, bytes);
  unpack(from, bytes / size, offset_by(base, static_cast<MPI_Aint>(at / size) * extent));
}

datatypes::datatypes() {
  throw_on_error(MPI_Comm_dup(MPI_COMM_SELF, &packer_), "MPI_Comm_dup");
  MPI_Comm_set_errhandler(packer_, MPI_ERRORS_RETURN);
  throw_on_error(MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, count_end, &key_, nullptr),
                 "MPI_Type_create_keyval");
  for (const predefined_type& type : predefined_) {
    type_maps_.emplace_back(describe_other(type.handle)).ops = &type.ops;
  }
}

datatypes::~datatypes() {
  MPI_Type_free_keyval(&key_);
  MPI_Comm_free(&packer_);
}

/// Those of a type from MPI_Type_create_f90_real or its like, or else null.
const combiners* datatypes::operators_by_kind(const type_map& type) const {
  if (type.size > 2 * sizeof(double)) return nullptr;
  const int constructor = constructor_of(type.handle);
  std::array<MPI_Datatype, 4> alike{};
  if (constructor == MPI_COMBINER_F90_REAL) {
    alike = {MPI_FLOAT, MPI_DOUBLE};
  } else if (constructor == MPI_COMBINER_F90_COMPLEX) {
    alike = {MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX};
  } else if (constructor == MPI_COMBINER_F90_INTEGER) {
    alike = {MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T};
  } else {
    return nullptr;
  }
  for (const predefined_type& known : predefined_) {
    if (known.size == type.size && std::ranges::count(alike, known.handle) != 0) return &known.ops;
  }
  return nullptr;
}

type_map datatypes::describe_other(MPI_Datatype type) const {
  if (type == MPI_DATATYPE_NULL || type == MPI_Datatype{}) return {};
  thread_local std::pair<type_map, std::uint64_t> latest;
  const std::uint64_t date = types_ended.load(std::memory_order_acquire);
  if (latest.first.handle == type && latest.second == date) return latest.first;
  // Packing nothing has the host check the type, and calls none of the program's error handlers.
  std::byte from{}, to{};
  int position = 0;
  if (MPI_Pack(&from, 0, type, &to, 1, &position, packer_) != MPI_SUCCESS) return {};
  MPI_Count size = 0;
  MPI_Aint lower = 0, extent = 0;
  MPI_Type_size_x(type, &size);
  MPI_Type_get_extent(type, &lower, &extent);
  type_map found{type,   type_map::form::general, static_cast<std::size_t>(size), extent, nullptr,
                 packer_};
  if (extent < size) return found;
  found.ops = operators_by_kind(found);

  const element_layout* known = nullptr;
  int has_one = 0;
  MPI_Type_get_attr(type, key_, &known, &has_one);
  if (has_one == 0) {
    known = &layout_of(found);
    MPI_Type_set_attr(type, key_, const_cast<element_layout*>(known));
  }
  found.shape = known->shape;
  if (known->runs) found.runs = &*known->runs;
  latest = {found, date};
  return found;
}

combiner user_operator::as_combiner() const {
  return {apply_user, this, type->size, {.exact = false, .commutative = false, .builtin = false}};
}

}  // namespace upsweep::pmpi
