// A rank's floating-point mode and stack change no result.
#include <complex>
#include <limits>
#include <span>
#include <vector>

#include <upsweep/mpi/scan.hpp>

#include "mpi/support.hpp"
#include "support/caller.hpp"
#include "support/support.hpp"

namespace upsweep::mpi {
namespace {

/// `results()` has the `expected` real and imaginary parts, with one rank in each unusual mode.
template <class Results>
void expect_in_any_mode(communicator& comm, const std::vector<long double>& expected,
                        Results results) {
  for (const test::float_mode mode : test::unusual_modes) {
    decltype(results()) found;
    test::in_mode(comm.rank() == 1 ? mode : test::float_mode::standard, [&] { found = results(); });
    int wrong = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      wrong += std::real(found[i]) != expected[2 * i] || std::imag(found[i]) != expected[2 * i + 1];
    }
    EXPECT_EQ(wrong, 0) << "mode " << static_cast<int>(mode) << ", " << sizeof found[0] << " bytes";
  }
}

template <class T>
std::vector<long double> parts_of(const std::vector<T>& values) {
  std::vector<long double> parts;
  for (const T& value : values) parts.insert(parts.end(), {std::real(value), std::imag(value)});
  return parts;
}

/// Results are subnormal, rounded and infinite.
template <class T, class Op>
void combine_in_any_mode(communicator& comm, Op op) {
  using Partial = detail::partial_t<Op, T>;
  using Out = detail::output_t<Op, T>;
  using real = decltype(std::real(T()));
  constexpr real tiny = std::numeric_limits<real>::min(), huge = std::numeric_limits<real>::max();
  const std::vector<T> first{T(tiny / 4), T(tiny), T(real(1) / 3), T(1), T(huge), T(-tiny / 8)},
      second{T(tiny / 8), T(real(0.25)), T(real(1) / 3), T(tiny), T(huge), T(0)};
  std::vector<Out> expected;
  const auto lifted = [](T value, int rank) { return detail::lift<Partial, Op>(value, rank); };
  const auto joined = [&](Partial a, Partial b) {
    return detail::lower<Out, Op>(canonical<Partial>(op)(a, b));
  };
  const Partial init = lifted(T(tiny / 2), 2);
  for (std::size_t i = 0; i < first.size(); ++i)
    expected.push_back(joined(lifted(first[i], 0), lifted(second[i], 1)));
  for (const T& value : first)
    expected.push_back(comm.rank() == 0 ? detail::lower<Out, Op>(init)
                                        : joined(init, lifted(value, 0)));
  expect_in_any_mode(comm, parts_of(expected), [&] {
    const auto& own = comm.rank() == 0 ? first : second;
    std::vector<Out> out(2 * own.size());
    comm.allreduce(own, std::span(out).first(own.size()), op);
    comm.exclusive_scan(own, std::span(out).last(own.size()), init, op);
    return out;
  });
}

template <class T>
void combine_all_in_any_mode(communicator& comm) {
  detail::for_each_operator([&]<class Op>([[maybe_unused]] Op op, detail::operator_names names) {
    SCOPED_TRACE(*names.begin());
    if constexpr (detail::defined_on<Op, T>) combine_in_any_mode<T>(comm, op);
  });
  combine_in_any_mode<std::complex<T>>(comm, plus{});
  combine_in_any_mode<std::complex<T>>(comm, std::multiplies<>{});
}

TEST(Environment, BuiltInOperatorsIgnoreOneRanksMode) {
  test::for_each_group({2}, test::both_ways([](communicator& comm) {
                         combine_all_in_any_mode<float>(comm);
                         combine_all_in_any_mode<double>(comm);
                         combine_all_in_any_mode<long double>(comm);
                       }));
}

template <class Out = float, class Op>
void scan_in_any_mode(communicator& comm, const std::vector<float>& x, Op op) {
  const std::size_t n = x.size() / comm.size();
  std::vector<Out> whole(x.size());
  upsweep::inclusive_scan(std::span(x), std::span(whole), op);
  std::vector<Out> expected(&whole[comm.rank() * n], &whole[comm.rank() * n] + n);
  expected.push_back(upsweep::reduce(std::span(x), op));
  expect_in_any_mode(comm, parts_of(expected), [&] {
    const auto own = std::span(x).subspan(comm.rank() * n, n);
    std::vector<Out> y(n + 1);
    mpi::inclusive_scan(comm, own, std::span(y).first(n), op);
    const float total = mpi::reduce(comm, own, op);
    test::in_mode(test::float_mode::standard, [&] { y.back() = total; });
    return y;
  });
}

TEST(Environment, SoDoesTheDistributedScan) {
  test::for_each_group({3, 2}, [](communicator& comm) {
    const auto subnormal = test::random_values<float>(15000, 1, 0, 1e-41);
    auto near_one = test::random_values<float>(15000, 2, 0.99, 1.01);
    scan_in_any_mode(comm, subnormal, plus{});
    scan_in_any_mode<double>(comm, subnormal, plus{});
    scan_in_any_mode(comm, subnormal, maximum{});
    scan_in_any_mode(comm, near_one, plus{});
    near_one[0] = 1e-40F;
    scan_in_any_mode(comm, near_one, multiplies{});
  });
}

TEST(Environment, ThirtyTwoKibibytesOfStackAreEnough) {
#ifndef OPEN_MPI
  GTEST_SKIP() << "MPICH's own calls need more";
#endif
  const auto body = [](communicator& comm) {
    const auto ranks = static_cast<float>(comm.size());
    for (const std::size_t n : {3, 20000}) {
      const std::vector<float> ones(n, 1);
      std::vector<float> out(n), all(n * comm.size());
      comm.allreduce(ones, out);
      EXPECT_EQ(out.back(), ranks);
      comm.exclusive_scan(ones, out, 5);
      EXPECT_EQ(out.back(), 5 + comm.rank());
      comm.allgather(ones, all);
      comm.reduce_scatter(all, out);
      EXPECT_EQ(out.back(), ranks);
      mpi::inclusive_scan(comm, std::span(ones), std::span(out));
      EXPECT_EQ(out.back(), n * (comm.rank() + 1));
    }
  };
  test::for_each_group({3, 2}, [&](communicator& comm) {
    test::on_a_small_stack([&] { test::both_ways(body)(comm); });
  });
}

}  // namespace
}  // namespace upsweep::mpi
