// A seeded random program, in which the host repeats each collective. SEED and STEPS change it.
// It prints a digest of the results, which depends on those and on the rank count alone.
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <upsweep/collectives/algorithm.hpp>

#include "mpi/pmpi/program.hpp"

namespace upsweep::test {
namespace {

using collectives::collective;
using bytes = std::vector<unsigned char>;

/// Room before and after an array, for negative offsets and to catch stray writes.
constexpr std::size_t margin = 64;

struct element_type {
  std::string name;
  MPI_Datatype handle;
  std::vector<MPI_Op> ops;
  /// Makes an element of zeros into a value that no operator rounds. Null if any bits will do.
  void (*set)(unsigned char*, unsigned random) = nullptr;
  /// Where a derived type has its four words.
  std::array<int, 4> words{};
};

template <class T, int Least = 1>
void set_number(unsigned char* to, unsigned random) {
  const int number = Least + static_cast<int>(random % 2);
  const auto value = static_cast<T>(number);
  std::memcpy(to, &value, std::is_same_v<T, long double> ? 10 : sizeof value);
}

template <class First, class Second>
void set_pair(unsigned char* to, unsigned random) {
  set_number<First>(to, random);
  set_number<Second>(to + std::max(sizeof(First), alignof(Second)), random / 2);
}

std::vector<element_type> types;

std::ptrdiff_t extent_of(MPI_Datatype type) {
  MPI_Aint lower = 0, extent = 0;
  MPI_Type_get_extent(type, &lower, &extent);
  return extent;
}

/// The product of 2x2 matrices modulo 2^32, wherever the type keeps their words.
void multiply(void* left, void* right, int* count, MPI_Datatype* type) {
  std::array<int, 4> at{};
  for (const element_type& known : types) at = known.handle == *type ? known.words : at;
  const std::ptrdiff_t stride = extent_of(*type) / 4;
  for (int i = 0; i < *count; ++i) {
    const unsigned* a = static_cast<unsigned*>(left) + i * stride;
    unsigned* b = static_cast<unsigned*>(right) + i * stride;
    for (const int column : {0, 1}) {
      const unsigned top = b[at[column]], bottom = b[at[2 + column]];
      b[at[column]] = a[at[0]] * top + a[at[1]] * bottom;
      b[at[2 + column]] = a[at[2]] * top + a[at[3]] * bottom;
    }
  }
}

void make_types() {
  MPI_Op product = MPI_OP_NULL;
  MPI_Op_create(multiply, /*commute=*/0, &product);
  const std::vector<MPI_Op> real{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX}, loc{MPI_MINLOC, MPI_MAXLOC},
      logic{MPI_LAND, MPI_LOR, MPI_LXOR}, bits{MPI_BAND, MPI_BOR, MPI_BXOR};
  types = {{"double", MPI_DOUBLE, real, set_number<double>},
           {"float", MPI_FLOAT, real, set_number<float>},
           {"long double", MPI_LONG_DOUBLE, real, set_number<long double>},
           {"complex", MPI_C_DOUBLE_COMPLEX, {MPI_SUM}, set_pair<double, double>},
           {"int", MPI_INT, real},
           {"unsigned", MPI_UNSIGNED, bits},
           {"int64", MPI_INT64_T, {MPI_SUM, MPI_MIN, MPI_BXOR}},
           {"short", MPI_SHORT, real, set_number<short>},
           {"long", MPI_LONG, logic, set_number<long, 0>},
           {"bool", MPI_C_BOOL, logic, set_number<bool, 0>},
           {"byte", MPI_BYTE, bits},
           {"double, int", MPI_DOUBLE_INT, loc, set_pair<double, int>},
           {"float, int", MPI_FLOAT_INT, loc, set_pair<float, int>},
           {"short, int", MPI_SHORT_INT, loc, set_pair<short, int>},
           {"int, int", MPI_2INT, loc, set_pair<int, int>}};
  MPI_Datatype four = type_from(MPI_Type_contiguous, 4, MPI_UNSIGNED);
  types.push_back({"contiguous", four, {product}, nullptr, {0, 1, 2, 3}});
  const auto add_indexed = [&](const char* name, std::array<int, 4> words) {
    MPI_Datatype type = type_from(MPI_Type_create_indexed_block, 4, 1, words.data(), MPI_UNSIGNED);
    types.push_back({name, type, {product}, nullptr, words});
  };
  add_indexed("in order", {0, 1, 2, 3});
  types.push_back({"padded",
                   type_from(MPI_Type_create_resized, four, 0, 24),
                   {product},
                   nullptr,
                   {0, 1, 2, 3}});
  add_indexed("out of order", {3, 1, 2, 0});
  add_indexed("with gaps", {0, 2, 4, 7});
  add_indexed("late start", {5, 6, 7, 8});
  add_indexed("early start", {-3, -2, 0, 1});
}

struct call {
  collective kind;
  const element_type& type;
  int count, root;
  MPI_Op op;
  MPI_Comm comm;

  /// Runs the host's function, or the drop-in's.
  int run(bool host, const void* in, void* out) const {
    MPI_Datatype t = type.handle;
    switch (kind) {
      case collective::barrier:
        return (host ? PMPI_Barrier : MPI_Barrier)(comm);
      case collective::broadcast:
        return (host ? PMPI_Bcast : MPI_Bcast)(out, count, t, root, comm);
      case collective::reduce:
        return (host ? PMPI_Reduce : MPI_Reduce)(in, out, count, t, op, root, comm);
      case collective::allreduce:
        return (host ? PMPI_Allreduce : MPI_Allreduce)(in, out, count, t, op, comm);
      case collective::allgather:
        return (host ? PMPI_Allgather : MPI_Allgather)(in, count, t, out, count, t, comm);
      case collective::alltoall:
        return (host ? PMPI_Alltoall : MPI_Alltoall)(in, count, t, out, count, t, comm);
      case collective::scatter:
        return (host ? PMPI_Scatter : MPI_Scatter)(in, count, t, out, count, t, root, comm);
      case collective::gather:
        return (host ? PMPI_Gather : MPI_Gather)(in, count, t, out, count, t, root, comm);
      case collective::reduce_scatter:
        return (host ? PMPI_Reduce_scatter_block : MPI_Reduce_scatter_block)(in, out, count, t, op,
                                                                             comm);
      case collective::scan:
        return (host ? PMPI_Scan : MPI_Scan)(in, out, count, t, op, comm);
      case collective::exclusive_scan:
        return (host ? PMPI_Exscan : MPI_Exscan)(in, out, count, t, op, comm);
    }
    return MPI_ERR_ARG;
  }
};

bytes random_array(const element_type& type, std::size_t count, std::uint32_t& state) {
  const std::size_t extent = extent_of(type.handle);
  bytes array(count * extent + 2 * margin);
  const std::size_t stride = type.set != nullptr ? extent : 4;
  const std::size_t edge = type.set != nullptr ? margin : 0;
  unsigned char* end = array.data() + array.size() - edge;
  for (unsigned char* at = array.data() + edge; at + stride <= end; at += stride) {
    state = state * 1664525 + 1013904223;
    type.set != nullptr ? type.set(at, state >> 20) : void(std::memcpy(at, &state, 4));
  }
  return array;
}

std::uint64_t digest = 0;

void add_to_digest(const void* data, std::size_t size) {
  digest = digest * 31 + std::hash<std::string_view>{}({static_cast<const char*>(data), size});
}

/// The same call on floats whose sums round, where the host's bits may differ.
void digest_rounded_sums(const call& c, std::uint32_t& state) {
  const element_type floats{"float", MPI_FLOAT, {MPI_SUM}};
  std::vector<float> in(blocks_of(c.kind, 0, size_of(c.comm), 0).in * c.count + 1), out(in.size());
  for (float& value : in) value = static_cast<float>(state = state * 1664525 + 1013904223) / 7;
  const call rounded{c.kind, floats, c.count, c.root, MPI_SUM, c.comm};
  EXPECT_EQ(rounded.run(false, in.data(), out.data()), MPI_SUCCESS);
  add_to_digest(out.data(), c.count * sizeof(float));
}

void print_digest() {
  std::vector<std::uint64_t> all(size_of());
  PMPI_Allgather(&digest, 1, MPI_UINT64_T, all.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
  add_to_digest(all.data(), all.size() * sizeof digest);
  if (rank_in() != 0) return;
  // In one write, and on a new line: MPICH's launcher mixes the ranks' unfinished lines.
  std::fflush(stdout);
  std::printf("\ndigest: %016llx\n", static_cast<unsigned long long>(digest));
  std::fflush(stdout);
}

/// The host always works out of place, on copies.
void compare(const call& c, bool in_place, std::uint32_t& state) {
  const int rank = rank_in(c.comm);
  const auto blocks = blocks_of(c.kind, rank, size_of(c.comm), c.root);
  in_place = in_place && blocks.in != 0 && blocks.out != 0;
  const bool scatters = c.kind == collective::scatter;
  bytes out = random_array(c.type, std::max(blocks.in, blocks.out) * c.count, state);
  const bytes in = in_place ? out : random_array(c.type, blocks.in * c.count, state);
  const bool gathers = c.kind == collective::gather || c.kind == collective::allgather;
  const std::size_t own = in_place && gathers ? extent_of(c.type.handle) * rank * c.count : 0;

  bytes expected = out, given = in;
  EXPECT_EQ(c.run(true, &given[margin + own], &expected[margin]), MPI_SUCCESS);
  if ((c.kind == collective::exclusive_scan && rank == 0) || (scatters && in_place)) expected = out;
  EXPECT_EQ(c.run(false, in_place && !scatters ? MPI_IN_PLACE : &given[margin],
                  in_place && scatters ? MPI_IN_PLACE : &out[margin]),
            MPI_SUCCESS);
  EXPECT_TRUE(out == expected);
  EXPECT_TRUE(given == in);
  add_to_digest(out.data(), out.size());
}

/// The same for MPI_Iallreduce, which stays open over `meanwhile`, and for MPI_Reduce_scatter.
template <class Body>
void compare_solvers_calls(const call& c, bool in_place, std::uint32_t& state, Body meanwhile) {
  MPI_Datatype type = c.type.handle;
  const bytes in = random_array(c.type, c.count, state);
  const bytes untouched = in_place ? in : random_array(c.type, c.count, state);
  bytes out = untouched, whole = untouched;
  const void* input = in_place ? MPI_IN_PLACE : &in[margin];
  PMPI_Allreduce(&in[margin], &whole[margin], c.count, type, c.op, c.comm);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(input, &out[margin], c.count, type, c.op, c.comm, &request);
  meanwhile();
  EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
  EXPECT_TRUE(out == whole);

  // Each rank takes half of what the earlier ones left.
  std::vector<int> counts(size_of(c.comm));
  int left = c.count, before = 0, own = 0;
  for (int r = 0; r < std::ssize(counts); left -= counts[r++]) {
    counts[r] = r + 1 < std::ssize(counts) ? left / 2 : left;
    if (r == rank_in(c.comm)) before = c.count - left, own = counts[r];
  }
  out = untouched;
  EXPECT_EQ(MPI_Reduce_scatter(input, &out[margin], counts.data(), type, c.op, c.comm),
            MPI_SUCCESS);
  bytes expected = in_place ? out : untouched;  // in place, the rest of the array is undefined
  MPI_Sendrecv(&whole[margin + before * extent_of(type)], own, type, 0, 0, &expected[margin], own,
               type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  EXPECT_TRUE(out == expected);
}

/// Runs `body` while a long send of each even rank is pending, which the next rank receives before
/// it starts, and while a receive is open to any message.
template <class Body>
void amid_messages(MPI_Comm comm, int mark, Body body) {
  const int rank = rank_in(comm), length = 50000;
  std::vector<int> large(length, rank % 2 == 0 ? mark : -1);
  MPI_Request pending = MPI_REQUEST_NULL, wildcard = MPI_REQUEST_NULL;
  if (rank % 2 == 1) {
    MPI_Recv(large.data(), length, MPI_INT, rank - 1, 0, comm, MPI_STATUS_IGNORE);
  } else if (rank + 1 < size_of(comm)) {
    MPI_Isend(large.data(), length, MPI_INT, rank + 1, 0, comm, &pending);
  }
  int caught = -1;
  MPI_Irecv(&caught, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &wildcard);
  body();
  MPI_Send(&mark, 1, MPI_INT, rank, 1, comm);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  EXPECT_EQ(caught, mark);
  EXPECT_EQ(large.back(), mark);
  PMPI_Barrier(comm);  // or a later long send could meet this wildcard
}

/// MPICH 4.0, by itself, fails on these calls with types that end in a gap.
bool upsets_the_host([[maybe_unused]] collective kind, [[maybe_unused]] const element_type& type) {
#ifndef OPEN_MPI
  if (kind == collective::reduce_scatter) return type.name == "padded";
  return !has_operator(kind) && kind != collective::broadcast && type.ops[0] == MPI_MINLOC;
#else
  return false;
#endif
}

int setting(const char* name, int otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : otherwise;
}

TEST(Sequence, MatchesTheHost) {
  make_types();
  digest = 0;
  std::mt19937 common(setting("SEED", 1));
  const auto below = [&](std::size_t n) { return static_cast<int>(common() % n); };
  std::uint32_t state = rank_in() * 7919 + 1;
  std::vector<MPI_Comm> comms{MPI_COMM_WORLD, copy_of(), copy_of()};

  for (int step = 0, steps = setting("STEPS", 400); step < steps; ++step) {
    if (below(25) == 0) {
      MPI_Comm& old = comms[1 + below(2)];
      MPI_Comm_free(&old);
      const int cut = below(2) * below(size_of()), turn = below(size_of());
      MPI_Comm_split(MPI_COMM_WORLD, rank_in() < cut, -((rank_in() + turn) % size_of()), &old);
    }
    const collective kind = collectives::all_collectives[below(11)];
    const element_type& type = types[below(types.size())];
    MPI_Comm comm = comms[below(3)];
    if (upsets_the_host(kind, type)) continue;
    const int length = below(std::size_t{8} << below(17));
    const int op = below(type.ops.size()), root = below(64) % size_of(comm);
    const call c{kind, type,         length / static_cast<int>(extent_of(type.handle)),
                 root, type.ops[op], comm};
    const bool in_place = below(3) == 0;
    SCOPED_TRACE(testing::Message()
                 << "step " << step << ": collective " << static_cast<int>(kind) << " of "
                 << c.count << " x " << type.name << ", operator " << op << ", in place "
                 << in_place << ", rank " << rank_in(comm) << " of " << size_of(comm));
    const auto compare_call = [&] { compare(c, in_place, state); };
    step % 4 == 1 ? compare_solvers_calls(c, in_place, state, compare_call) : compare_call();
    if (has_operator(kind) && step % 2 == 0) digest_rounded_sums(c, state);
    if (below(8) != 0) continue;
    amid_messages(comm, step, [&] {
      int ranks = 1;
      MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm);
      EXPECT_EQ(ranks, size_of(comm));
    });
  }
  print_digest();
}

/// One rank has no buffers. Each other one gets an error, or else the host's result.
void spoil(const call& c, int culprit, std::uint32_t& state) {
  const int rank = rank_in(c.comm), size = size_of(c.comm);
  bytes in = random_array(c.type, size * c.count, state);
  bytes out = random_array(c.type, size * c.count, state), expected = out;
  c.run(true, &in[margin], &expected[margin]);
  if (c.kind == collective::exclusive_scan && rank == 0) expected = out;
  if (rank == culprit) {
    EXPECT_NE(c.run(false, nullptr, nullptr), MPI_SUCCESS);
  } else if (c.run(false, &in[margin], &out[margin]) == MPI_SUCCESS) {
    EXPECT_TRUE(out == expected);
  }
}

TEST(Sequence, AnErrorOnOneRankSpoilsNoOtherResult) {
  const element_type ints{"int", MPI_INT, {MPI_SUM}};
  std::mt19937 common(setting("SEED", 1));
  std::uint32_t state = rank_in() * 7919 + 1;
  on_every_route([&](MPI_Comm comm) {
    const auto any_rank = [&] { return static_cast<int>(common() % size_of()); };
    const auto any_call = [&] {
      const collective kind = collectives::all_collectives[1 + common() % 10];
      const int count = std::array{1, 300, 1500, 3000, 20000}[common() % 5];
      return call{kind, ints, count, any_rank(), MPI_SUM, comm};
    };
    for (int step = 0; step < setting("STEPS", 400) / 25; ++step) {
      const call failing = any_call(), next = any_call();
      SCOPED_TRACE(testing::Message() << "step " << step << ": collective "
                                      << static_cast<int>(failing.kind) << " of " << failing.count);
      spoil(failing, any_rank(), state);
      compare(next, false, state);
    }
  });
}

}  // namespace
}  // namespace upsweep::test
