// Pins the bits of the collectives that round. A change here changes users' results.
// Log-sum-exp is left out: here it has the bits of the C library, which vary.
#include <complex>

#include <upsweep/mpi.hpp>
#include <upsweep/operators/affine.hpp>

#include "mpi/support.hpp"
#include "support/hash.hpp"

namespace upsweep::test {
namespace {

// Three pairs, and five ranks on their own, make the leaves of a reduction.
constexpr int pinned_ranks = 11;

/// The hashes are in the order of the forms below, and each covers every rank's result.
template <class T, class Op>
void pin_collectives(mpi::communicator& comm, const char* what, Op op, T centre,
                     recorded_hashes recorded) {
  constexpr std::size_t block = 13;
  const auto x = values_around(centre, 1, block * pinned_ranks, comm.rank());
  std::vector<T> y = x, share(block);
  hashed_forms forms;
  comm.reduce(x, y, op, 4);
  forms.push_back({"reduce", hash_of(y)});
  comm.allreduce(x, y, op);
  forms.push_back({"allreduce", hash_of(y)});
  comm.reduce_scatter(x, share, op);
  forms.push_back({"reduce_scatter", hash_of(share)});
  comm.scan(x, y, op);
  forms.push_back({"scan", hash_of(y)});
  comm.exclusive_scan(x, y, centre, op);
  forms.push_back({"exclusive_scan", hash_of(y)});

  std::vector<std::uint64_t> hashes(pinned_ranks);
  for (hashed_form& form : forms) {
    comm.gather(std::array{form.hash}, hashes);
    form.hash = hash_of(hashes);
  }
  if (comm.rank() == 0) expect_hashes(what, forms, recorded);
}

void pin_operators(mpi::communicator& comm) {
  using std::complex;
  pin_collectives<float>(comm, "float sum", plus{}, 0.1F,
                         {0x17b9d72c, 0x8a58c639, 0x4c1e4b46, 0x9de24b32, 0xd2900dd6});
  pin_collectives<double>(comm, "double sum", plus{}, 0.1,
                          {0xd0f30168, 0x8f1ad50a, 0x77add9ae, 0xb4045db8, 0xb7aee4dd});
  pin_collectives<complex<float>>(comm, "complex float sum", plus{}, 0.1F,
                                  {0xbd294e32, 0x0e2f8c9f, 0xf6a9a0ce, 0xdb2505e4, 0x5334a076});
  pin_collectives<complex<double>>(comm, "complex double sum", plus{}, 0.1,
                                   {0x890bcae2, 0xb7ed9464, 0x0f9c7c33, 0x7345c9a8, 0x5f076074});
  pin_collectives<float>(comm, "float product", multiplies{}, 1.1F,
                         {0x9a67dadb, 0x92bf3106, 0x3ad94a36, 0xfc27d90b, 0xad6bc97a});
  pin_collectives<double>(comm, "double product", multiplies{}, 1.1,
                          {0x59cdaba3, 0xe2e795ac, 0x9257a04e, 0x2eccdb7e, 0x49ed2175});
  pin_collectives<complex<float>>(comm, "complex float product", multiplies{}, 1.1F,
                                  {0xf83386f2, 0x8765d8aa, 0x94a69e07, 0x509437ec, 0x49fac42f});
  pin_collectives<complex<double>>(comm, "complex double product", multiplies{}, 1.1,
                                   {0xd9175713, 0xe431fe0f, 0x8f123f2a, 0xfaab8281, 0xcf54255a});
  pin_collectives<float>(comm, "float minimum", minimum{}, 0,
                         {0x4dbae97f, 0x72dea6fd, 0xcd92c58a, 0x665fd1a7, 0x8465e49a});
  pin_collectives<double>(comm, "double maximum", maximum{}, 0,
                          {0x21b61578, 0x6fa42f59, 0xe663fc0d, 0x0ba0473a, 0xa38dfb85});
  pin_collectives<affine<double>>(comm, "double compose", compose{}, {1.1, 0.1},
                                  {0x09cbd63a, 0x4df57cc3, 0x00050f6c, 0xd8b41027, 0x6ac757d9});
  if (!long_double_is_x87) return;
  pin_collectives<long double>(comm, "long double sum", plus{}, 1e4L / 3,
                               {0x5a33db42, 0x9b751c57, 0x0c34b007, 0x7739e68f, 0xa044c6aa});
  pin_collectives<long double>(comm, "long double product", multiplies{}, 1.1,
                               {0xdbd609f6, 0x9bf98f97, 0x33160500, 0xc75adb73, 0xb88f6ecb});
}

TEST(Hash, Collectives) { for_each_group({pinned_ranks}, both_ways(pin_operators)); }

TEST(Hash, CollectivesOnSeveralNodes) {
  for_each_group({pinned_ranks}, on_several_nodes([](mpi::communicator& comm) {
                   pin_operators(comm);
                   for (const auto kind : {mpi::collective::reduce, mpi::collective::allreduce})
                     comm.use(kind, "lanes");
                   pin_operators(comm);
                 }));
}

TEST(Hash, AlgorithmsWithTheirOwnGrouping) {
  for_each_group({pinned_ranks}, [](mpi::communicator& group) {
    mpi::communicator comm(group.native(), {.shared_memory = false});
    comm.use(mpi::collective::allreduce, "ring");
    comm.use(mpi::collective::reduce_scatter, "pairwise");
    comm.use(mpi::collective::scan, "tree");
    comm.use(mpi::collective::exclusive_scan, "tree");
    pin_collectives<float>(comm, "float sum by ring, pairwise and tree", plus{}, 0.1F,
                           {0x17b9d72c, 0xe31ab455, 0xa6184fbb, 0x2a82ad4e, 0x4fc3812f});
    comm.use(mpi::collective::scan, "chain");
    comm.use(mpi::collective::exclusive_scan, "chain");
    pin_collectives<float>(comm, "float sum by ring, pairwise and chain", plus{}, 0.1F,
                           {0x17b9d72c, 0xe31ab455, 0xa6184fbb, 0xb8664d3b, 0xba3452c5});
  });
}

}  // namespace
}  // namespace upsweep::test
