// What upsweep::numeric keeps of the standard's meaning, and what it adds.
#include <upsweep/numeric.hpp>

#include <array>
#include <atomic>
#include <deque>
#include <execution>
#include <list>
#include <memory>
#include <string>
#include <thread>

#include <upsweep/scan/scan.hpp>

#include "support/support.hpp"

namespace upsweep::test {
namespace {

using std::vector;

static_assert([] {
  std::array<double, 3> x{1, 2, 3};
  numeric::inclusive_scan(x.begin(), x.end(), x.begin());
  numeric::exclusive_scan(x.begin(), x.end(), x.begin(), 1.0);
  return numeric::reduce(x.begin(), x.end()) +
         numeric::transform_reduce(x.begin(), x.end(), x.begin(), 0);
}() == 8 + 30);

TEST(Numeric, AccumulatesInTheStandardsType) {
  const vector<std::uint8_t> bytes{200, 100};
  vector<int> y(2);
  numeric::inclusive_scan(bytes.begin(), bytes.end(), y.begin());
  EXPECT_EQ(y, (vector{200, 44}));
  numeric::inclusive_scan(bytes.begin(), bytes.end(), y.begin(), std::plus<>(), 0);
  EXPECT_EQ(y, (vector{200, 300}));
  EXPECT_EQ(numeric::reduce(y.begin(), y.end(), 0.5), 500.5);
  const vector<std::uint64_t> large{1ULL << 32 | 1, 2};
  EXPECT_EQ(numeric::reduce(large.begin(), large.end(), 0U), 3U);

  const vector<double> halves{1.5, -0.5};  // each step truncates, and no element does
  numeric::inclusive_scan(halves.begin(), halves.end(), y.begin(), std::plus<>(), 0);
  EXPECT_EQ(y, (vector{1, 0}));
  const vector<bool> flags{true, true};
  numeric::exclusive_scan(flags.begin(), flags.end(), y.begin(), 4);
  EXPECT_EQ(y, (vector{4, 5}));
  EXPECT_EQ(numeric::reduce(halves.begin(), halves.end(), 0, maximum{}), 1);
}

TEST(Numeric, ATotalIsNeverPassedAsANarrowerElement) {
  const vector<int> x(100, 1 << 30);
  vector<double> y(x.size());
  const auto add = [](auto total, int value) { return total + value; };
  numeric::inclusive_scan(x.begin(), x.end(), y.begin(), add, 0.0);
  EXPECT_EQ(y.back(), 100 * 0x1p30);
  EXPECT_EQ(numeric::reduce(threads(2), x.begin(), x.end(), 0.0, add), y.back());
}

template <class T>
void expect_bits_of_the_range_calls(const vector<T>& x) {
  const T init(0.1F);
  vector<T> inclusive(x.size()), exclusive(x.size()), y(x.size());
  upsweep::inclusive_scan(x, inclusive);
  upsweep::exclusive_scan(x, exclusive, init);
  const T total = upsweep::reduce(x, plus{}, init);
  const auto expect_from = [&](auto first, auto last) {
    numeric::inclusive_scan(first, last, y.begin());
    EXPECT_TRUE(same_bits(y, inclusive));
    y.clear();
    numeric::exclusive_scan(first, last, std::back_inserter(y), init);
    EXPECT_TRUE(same_bits(y, exclusive));
    EXPECT_TRUE(identical(numeric::reduce(first, last, init), total));
  };
  expect_from(x.begin(), x.end());
  std::deque<T> queue{init};
  numeric::exclusive_scan(x.begin(), x.end(), std::back_inserter(queue), init);
  EXPECT_TRUE(same_bits(vector<T>(queue.begin() + 1, queue.end()), exclusive));
  const std::list<T> list(x.begin(), x.end());
  expect_from(list.begin(), list.end());
}

TEST(Numeric, SumsHaveTheBitsOfTheRangeCallsOnAnyIterators) {
  for (const std::size_t n : {0, 1, 15, 16, 17, 100, 4096, 4097, 1 << 18, (1 << 19) + 5000}) {
    SCOPED_TRACE(n);
    expect_bits_of_the_range_calls(random_values<float>(n, n, 0, 1));
  }
  expect_bits_of_the_range_calls(vector<float>(20, -0.0F));
  auto x = random_values<float>((1 << 18) + 20, 1);
  vector<std::complex<float>> pairs(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) pairs[i] = {x[i], 1 + x[x.size() - 1 - i]};
  expect_bits_of_the_range_calls(pairs);
  x[9] = INFINITY;
  expect_bits_of_the_range_calls(x);
}

TEST(Numeric, AnInnerProductSumsRoundedProducts) {
  for (const std::size_t n : {0, 3, 128, 129, 5000}) {
    const auto a = random_values<float>(n, 1), b = random_values<float>(n, 2);
    vector<float> products(n);
    std::transform(a.begin(), a.end(), b.begin(), products.begin(), std::multiplies<>());
    const float expected = reduce(products, plus{}, 1.F);
    const std::list<float> list(a.begin(), a.end());
    EXPECT_EQ(numeric::transform_reduce(a.begin(), a.end(), b.begin(), 1.F), expected);
    EXPECT_EQ(numeric::transform_reduce(list.begin(), list.end(), b.begin(), 1.F), expected);
  }
}

TEST(Numeric, AFailedCallAppendsNothingThatItDidNotCompute) {
  const vector<float> x(100, 1);
  vector<float> y{7};
  const auto fails = [](float) -> float { throw std::domain_error("mine"); };
  EXPECT_THROW(numeric::transform_inclusive_scan(x.begin(), x.end(), std::back_inserter(y),
                                                 std::plus<>(), fails),
               std::domain_error);
  EXPECT_EQ(y, vector<float>{7});
}

TEST(Numeric, TheOutputMayOverlapTheInput) {
  std::deque<int> x{1, 2, 3, 4};
  numeric::exclusive_scan(x.rbegin(), x.rend(), x.rbegin(), 0);
  EXPECT_EQ(x, (std::deque{9, 7, 4, 0}));
  vector<int> y{9, 7, 4, 0};
  numeric::inclusive_scan(y.begin() + 1, y.end(), y.begin());
  EXPECT_EQ(y, (vector{7, 11, 11, 0}));
  std::list<int> z{1, 2, 3};
  numeric::exclusive_scan(z.begin(), z.end(), z.begin(), 0);
  EXPECT_EQ(z, (std::list{0, 1, 3}));
}

TEST(Numeric, OnlyAParallelPolicyTakesYourCodeToOtherThreads) {
  const vector<int> x(1 << 21, 1);
  std::atomic<bool> strayed = false, fails = false;
  const auto watched = [&, caller = std::this_thread::get_id()](int value) {
    if (std::this_thread::get_id() != caller) strayed = true;
    if (fails) throw std::domain_error("mine");
    return value;
  };
  const auto total = [&](auto... policy) {
    return numeric::transform_reduce(policy..., x.begin(), x.end(), 0, std::plus<>(), watched);
  };
  EXPECT_EQ(total() + total(std::execution::seq) + total(std::execution::unseq) + total(threads(1)),
            4 << 21);
  EXPECT_FALSE(strayed);
  for (int tries = 0; tries < 1000 && !strayed && threads().count() > 1; ++tries) {
    EXPECT_EQ(total(std::execution::par_unseq), 1 << 21);
  }
  EXPECT_EQ(strayed, threads().count() > 1);
  fails = true;
  EXPECT_THROW(total(std::execution::par_unseq), std::domain_error);
}

TEST(Numeric, TakesWhatTheRangeCallsRefuse) {
  const vector<int> x{1, 2, 3};
  vector<int> y(3);
  numeric::transform_inclusive_scan(
      x.begin(), x.end(), y.begin(), [calls = 0](int a, int b) mutable { return ++calls, a + b; },
      [weight = 0](int value) mutable { return ++weight * value; });
  EXPECT_EQ(y, (vector{1, 5, 14}));

  volatile int shared[] = {1, 2, 3};
  numeric::inclusive_scan(shared, shared + 3, shared);
  numeric::exclusive_scan(x.begin(), x.begin() + 2, shared, 10);
  EXPECT_EQ(numeric::reduce(shared, shared + 3), 10 + 11 + 6);

  using box = std::unique_ptr<int>;
  const auto add = [](const box& a, const box& b) { return std::make_unique<int>(*a + *b); };
  const auto boxed = [](int value) { return std::make_unique<int>(value); };
  EXPECT_EQ(*numeric::transform_reduce(x.begin(), x.end(), boxed(4), add, boxed), 10);

  const char* const words[] = {"a", "b", "c"};
  vector<std::string> joined;
  numeric::exclusive_scan(words, words + 3, std::back_inserter(joined), std::string(">"));
  EXPECT_EQ(joined, (vector<std::string>{">", ">a", ">ab"}));
  EXPECT_EQ(numeric::reduce(std::make_move_iterator(joined.begin()),
                            std::make_move_iterator(joined.end())),
            ">>a>ab");
}

TEST(Numeric, AUsingDeclarationWinsOverTheStandardsByArgument) {
  using numeric::inclusive_scan, numeric::reduce;
  vector<float> x(64, 1), y(64);
  x[0] = 0x1p24F;  // a plain loop would never move from this
  inclusive_scan(x.begin(), x.end(), y.begin());
  EXPECT_GT(y.back(), x[0]);
  EXPECT_EQ(reduce(std::execution::seq, x.begin(), x.end()), y.back());
}

}  // namespace
}  // namespace upsweep::test
