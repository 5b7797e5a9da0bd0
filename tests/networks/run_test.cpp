#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>

#include <upsweep/networks.hpp>

#include "support/catalogue.hpp"

namespace upsweep {
namespace {

// Inputs [first, end). It has no default, and its operator accepts only neighbours in order.
struct piece {
  piece(std::size_t from, std::size_t to, std::shared_ptr<int> shared = {})
      : first(from), end(to), token(std::move(shared)) {}
  std::size_t first;
  std::size_t end;
  std::shared_ptr<int> token;  // its use count is the number of pieces alive
};

piece join(const piece& a, const piece& b) {
  if (a.end != b.first) throw std::logic_error("not neighbours");
  return {a.first, b.end, a.token};
}

using piece_operator = std::function<piece(const piece&, const piece&)>;

std::vector<piece> pieces(std::size_t n, const std::shared_ptr<int>& token = {}) {
  std::vector<piece> all;
  while (all.size() < n) all.emplace_back(all.size(), all.size() + 1, token);
  return all;
}

void run_in_place(bool as_tasks, const network& net, std::vector<piece>& x,
                  const piece_operator& op = join) {
  as_tasks ? run_tasks(threads(4), net, x, x, op) : run_levels(threads(4), net, x, x, op);
}

TEST(Run, EveryNetworkScansInOrderWithItsOwnOperationCount) {
  for (const auto& entry : network::catalogue()) {
    for (const std::size_t n : {0, 1, 2, 3, 13, 64, 1000}) {
      for (const bool as_tasks : {false, true}) {
        const network net(entry.name, n);
        std::vector<piece> x = pieces(n);
        std::atomic<std::size_t> calls = 0;
        run_in_place(as_tasks, net, x, [&](auto& a, auto& b) { return ++calls, join(a, b); });
        EXPECT_EQ(calls, net.operations());
        for (std::size_t i = 0; i < n; ++i) {
          ASSERT_TRUE(x[i].first == 0 && x[i].end == i + 1) << entry.name << " " << n << " " << i;
        }
      }
    }
  }
}

TEST(Run, FloatsRepeatTheirBitsHoweverTheyAreRun) {
  const auto x = test::random_values<float>(40000, 1);
  for (const auto& entry : network::catalogue()) {
    const network net(entry.name, x.size());
    std::vector<float> alone(x.size());
    std::vector<float> other(x.size());
    run_levels(threads(1), net, x, alone);
    EXPECT_NEAR(alone.back(), std::accumulate(x.begin(), x.end(), 0.0), 0.01);
    run_levels(threads(5), net, x, other);
    EXPECT_TRUE(test::same_bits(other, alone));
    run_tasks(threads(2), net, x, other);
    EXPECT_TRUE(test::same_bits(other, alone));
  }
}

TEST(Run, SumsInTheWiderType) {
  std::vector<std::uint64_t> y(260);
  run_levels(network("sklansky", 260), std::vector<std::uint8_t>(260, 1), y);
  EXPECT_EQ(y.back(), 260U);
}

TEST(Run, KeepsOnlyAFewValuesForEachInput) {
  for (const bool as_tasks : {false, true}) {
    const auto token = std::make_shared<int>();
    std::vector<piece> x = pieces(1024, token);
    run_in_place(as_tasks, network("kogge-stone", 1024), x, [&](auto& a, auto& b) {
      if (token.use_count() > 4 * 1024) ADD_FAILURE() << token.use_count() << " values alive";
      return join(a, b);
    });
  }
}

TEST(Run, TasksDoNotWaitForTheirLevel) {
  // One operation of the first level waits for one of the second that does not need it.
  std::vector<piece> x = pieces(8);
  std::atomic<bool> later_level_ran = false;
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  run_in_place(true, network("sklansky", 8), x, [&](const piece& a, const piece& b) {
    if (a.first == 4 && b.end == 8) later_level_ran = true;
    while (b.end == 2 && !later_level_ran) {
      if (std::chrono::steady_clock::now() > give_up) throw std::runtime_error("held up");
      std::this_thread::yield();
    }
    return join(a, b);
  });
  EXPECT_EQ(x.back().first, 0U);
}

TEST(Run, FailsWithoutWriting) {
  for (const bool as_tasks : {false, true}) {
    std::vector<piece> x = pieces(1000);
    x[700].end = 0;
    EXPECT_THROW(run_in_place(as_tasks, network("han-carlson", 1000), x), std::logic_error);
    EXPECT_THROW(run_in_place(as_tasks, network("serial", 999), x), std::invalid_argument);
    EXPECT_THROW(run_in_place(as_tasks, network("idle", 1000, {}), x), std::invalid_argument);
    EXPECT_EQ(x[1].first, 1U);
  }
}

TEST(Run, TakesAUsersOwnNetwork) {
  const network net("mine", 3, {{{3, 0, network::absent}, {2, 1, 2}}, {{1, 3, 1}, {2, 3, 2}}}, 1);
  for (const bool as_tasks : {false, true}) {
    std::vector<piece> x = pieces(3);
    run_in_place(as_tasks, net, x);
    EXPECT_TRUE(x[1].first == 0 && x[2].first == 0 && x[2].end == 3);
  }
}

TEST(Sweeps, AreBrentKungBitForBit) {
  for (const std::size_t n : {0, 1, 5, 2048, 4097, 150000}) {
    const auto x = test::random_values<float>(n, 2);
    std::vector<float> swept = x;
    up_sweep(swept);
    down_sweep(swept);
    std::vector<float> expected(n);
    run_levels(network("brent-kung", n), x, expected);
    EXPECT_TRUE(test::same_bits(swept, expected));
  }
}

TEST(Run, TheSerialNetworkIsThePlainLoopForEveryEntryOfTheCatalogues) {
  test::for_each_entry([]<class Op, class E>(Op op, E) {
    using T = detail::partial_t<Op, E>;
    using Out = detail::output_t<Op, E>;
    const std::vector<E> x = test::sample_values<E>(50, 1);
    std::vector<Out> expected;
    T total{};
    for (std::size_t i = 0; i < x.size(); ++i) {
      const T next = detail::lift<T, Op>(x[i], i);
      total = i == 0 ? next : canonical<T>(op)(total, next);
      expected.push_back(detail::lower<Out, Op>(total));
    }
    const network net("serial", x.size());
    std::vector<Out> by_levels(x.size());
    std::vector<Out> by_tasks(x.size());
    run_levels(net, x, by_levels, op);
    run_tasks(net, x, by_tasks, op);
    EXPECT_TRUE(test::same_bits(by_levels, expected));
    EXPECT_TRUE(test::same_bits(by_tasks, expected));

    constexpr bool plain = !detail::lifts<Op, E> && std::same_as<T, E> && !detail::lowers<Op, T>;
    static_assert(sweep_operator<Op, std::vector<E>> == plain);
  });
}

}  // namespace
}  // namespace upsweep
