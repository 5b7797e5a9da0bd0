// Every call gives its result whatever state the caller's thread is in.
#include <sys/resource.h>

#include <cfenv>
#include <complex>
#include <cstdlib>
#include <functional>
#include <new>
#include <span>

#include <upsweep/algorithms/bidiagonal.hpp>
#include <upsweep/algorithms/higher_order.hpp>
#include <upsweep/algorithms/polynomial.hpp>
#include <upsweep/algorithms/recurrence_axis.hpp>

#include "algorithms/recurrences/reference.hpp"
#include "support/caller.hpp"

namespace upsweep::test {
namespace {

/// Each kind of call, in place on `y`. Their plain loops raise nothing but FE_INEXACT, while
/// products of many of their coefficients underflow.
template <class T>
std::vector<std::function<void(threads, std::vector<T>&)>> calls_in_place(std::size_t n) {
  const std::vector<T> small(n, T(0.001F));
  const std::vector<T> pivots(n, T(3));
  std::vector<std::function<void(threads, std::vector<T>&)>> calls{
      [=](threads limit, auto& y) { linear_recurrence(limit, small, y, y, 0.1); },
      [=](threads limit, auto& y) { linear_recurrence(limit, T(0.001F), y, y); },
      [=](threads limit, auto& y) {
        solve_lower_bidiagonal(limit, pivots, std::span(small).subspan(1), y, y);
      },
      [=](threads limit, auto& y) {
        polyval(limit, std::span(pivots).first(1'100), std::span(y).first(300),
                std::span(y).first(300));
      }};
  if constexpr (detail::recurrence::slice_element<T>) {
    for (const std::size_t width : {2, 100}) {
      calls.emplace_back([=](threads limit, auto& y) {
        const strided view(y.data(), {n / width, width});
        linear_recurrence(limit, 0.001F, view, view, axis(0));
      });
    }
  }
  if constexpr (std::floating_point<T>) {
    calls.emplace_back([](threads limit, auto& y) {
      higher_order_recurrence(limit, {0x1p-10, 0x1p-20}, y, y);
    });
  }
  return calls;
}

/// Expects the same results from calls that are made through `within`.
template <class T, class Within>
void check_calls(threads limit, const Within& within) {
  constexpr std::size_t n = 140'000;
  const std::vector<float> values = random_values<float>(n, 1, 0.25, 0.5);
  for (const auto& call : calls_in_place<T>(n)) {
    std::vector<T> expected(values.begin(), values.end());
    std::vector<T> y = expected;
    within([&] { call(limit, y); },
           [&] { return y == std::vector<T>(values.begin(), values.end()); });
    call(threads(1), expected);
    EXPECT_TRUE(y == expected);
  }
}

template <class Within>
void check_every_type(const Within& within) {
  check_calls<float>(threads(2), within);
  check_calls<double>(threads(2), within);
  check_calls<long double>(threads(2), within);
  check_calls<std::complex<float>>(threads(2), within);
  check_calls<std::complex<long double>>(threads(2), within);
}

TEST(RecurrenceCaller, MayHaveASmallStack) {
#ifdef UPSWEEP_SANITIZED
  GTEST_SKIP() << "a sanitizer's frames are several times as large";
#endif
  check_every_type([](const auto& call, const auto&) { on_a_small_stack(call); });
}

TEST(RecurrenceCaller, MayTrapExceptionsAndKeepsItsFlags) {
  check_every_type([](const auto& call, const auto&) {
    in_mode(float_mode::trapping, [&] {
      call();
      EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
    });
  });
}

TEST(RecurrenceCaller, MayTrapWhereANumberIsBeyondFloat) {
  std::vector<float> y(5'000, 1);
  in_mode(float_mode::trapping, [&] { linear_recurrence(1e-60, y, y, 1e60); });
  EXPECT_EQ(y, patched(std::vector<float>(y.size(), 1), 0, 1, 2.F));
}

/// While it lives, no allocation of 8 KiB succeeds.
class memory_shortage {
 public:
  memory_shortage() {
    getrlimit(RLIMIT_DATA, &saved_);
    const rlimit none{1, saved_.rlim_max};
    setrlimit(RLIMIT_DATA, &none);
    void* const spare = std::malloc(piece / 2);
    for (void* taken = nullptr;
         taken_.size() < taken_.capacity() && (taken = std::malloc(piece));) {
      taken_.push_back(taken);
    }
    std::free(spare);
  }
  ~memory_shortage() {
    setrlimit(RLIMIT_DATA, &saved_);
    for (void* taken : taken_) std::free(taken);
  }
  memory_shortage(const memory_shortage&) = delete;
  memory_shortage& operator=(const memory_shortage&) = delete;

 private:
  static constexpr std::size_t piece = 8 << 10;

  static std::vector<void*> room() {
    std::vector<void*> list;
    list.reserve(1 << 16);
    return list;
  }

  rlimit saved_{};
  std::vector<void*> taken_ = room();
};

TEST(RecurrenceCaller, WithoutMemoryGetsTheResultOrKeepsItsArrays) {
#ifdef UPSWEEP_SANITIZED
  GTEST_SKIP() << "a sanitizer's allocator ends the process when memory runs out";
#endif
  std::size_t refused = 0;
  check_calls<double>(threads(1), [&](const auto& call, const auto& unchanged) {
    try {
      const memory_shortage shortage;
      call();
    } catch (const std::bad_alloc&) {
      ++refused;
      EXPECT_TRUE(unchanged());
      call();
    }
  });
  EXPECT_LE(refused, 1U) << "only higher orders need memory";
}

}  // namespace
}  // namespace upsweep::test
