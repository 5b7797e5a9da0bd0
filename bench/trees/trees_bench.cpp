// Random operations on the trees, beside the textbook structures. A timed call makes 65,536.
#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <upsweep/trees.hpp>

#include "support/contest.hpp"
#include "trees/peers.hpp"

namespace upsweep::bench {
namespace {

using std::int64_t;
using textbook = textbook_fenwick<std::vector<int64_t>>;
using textbook_on_huge_pages = textbook_fenwick<detail::node_vector<int64_t>>;

constexpr std::size_t batch = 65536;
constexpr std::size_t million = 1000000;

// Operands are made as they are needed, in a few cycles each. Reading them from a long array
// would push the trees out of the cache, and a short one would let the caches learn it.
class operands {
 public:
  std::size_t below(std::size_t bound) { return next() * bound >> 32; }  // bound <= 2^32
  double unit() { return static_cast<double>(next()) * 0x1p-32; }

 private:
  std::uint32_t next() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<std::uint32_t>(state_ >> 32);
  }
  std::uint64_t state_ = 1;
};

operands source;

// The sum of `operation(operands)`, over a batch.
template <class Operation>
[[gnu::noinline]] void repeat(Operation operation) {
  operands random = source;
  std::size_t sum = 0;
  for (std::size_t j = 0; j < batch; ++j) sum += operation(random);
  benchmark::DoNotOptimize(sum);
  source = random;
}

template <class T>
std::vector<T> random_below(std::size_t n, std::size_t bound) {
  std::vector<T> values(n);
  for (T& value : values) value = static_cast<T>(source.below(bound));
  return values;
}

template <class Tree>
Tree filled_by_adds(const std::vector<int64_t>& values) {
  Tree tree(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) tree.add(i, values[i]);
  return tree;
}

template <class Tree>
void add_batch(Tree& tree, std::size_t n) {
  repeat([&tree, n](operands& random) { return tree.add(random.below(n), 3), 0; });
}

template <class Tree>
void prefix_batch(Tree& tree, std::size_t n) {
  repeat([&tree, n](operands& random) { return tree.prefix(random.below(n + 1)); });
}

// The textbook tree runs twice, to show how much of a lead is owed to huge pages.
template <class Tree, class Work>
void race(contest& c, std::size_t n, Work work) {
  Tree tree(n);
  textbook plain(n);
  textbook_on_huge_pages huge(n);
  c.add("upsweep", [&] { work(tree, n); });
  c.add("textbook", [&] { work(plain, n); });
  c.add("textbook, huge pages", [&] { work(huge, n); });
  c.run();
}

template <class Tree>
void enter_point_operations(const std::string& name, std::size_t n, const std::string& size) {
  add_contest(name + " add, " + size, [n](contest& c) {
    race<Tree>(c, n, [](auto& tree, std::size_t count) { add_batch(tree, count); });
  });
  add_contest(name + " prefix, " + size, [n](contest& c) {
    race<Tree>(c, n, [](auto& tree, std::size_t count) { prefix_batch(tree, count); });
  });
  add_contest(name + " add, then prefix, " + size, [n](contest& c) {
    race<Tree>(c, n, [](auto& tree, std::size_t count) {
      repeat([&tree, count](operands& random) {
        tree.add(random.below(count), 3);
        return tree.prefix(random.below(count + 1));
      });
    });
  });
}

// Batched calls read their operands from an array, a fresh part of it each time.
template <class T>
class pool {
 public:
  pool(std::size_t n, std::size_t bound)
      : values_(random_below<T>(batch * (n > million ? 128 : 4), bound)) {}

  std::span<const T> next() {
    first_ = (first_ + batch) % values_.size();
    return {values_.data() + first_, batch};
  }

 private:
  std::vector<T> values_;
  std::size_t first_ = 0;
};

void enter_batches(std::size_t n, const std::string& size) {
  add_contest("wide_tree prefix_many, " + size, [n](contest& c) {
    const wide_tree<int64_t> tree(n);
    const textbook peer(n);
    pool<std::size_t> counts(n, n + 1);
    std::vector<int64_t> out(batch);
    c.add("upsweep, 1 thread", [&] { tree.prefix_many(threads(1), counts.next(), out); });
    c.add("upsweep, all threads", [&] { tree.prefix_many(counts.next(), out); });
    c.add("textbook", [&] {
      std::ranges::transform(counts.next(), out.begin(), [&](auto k) { return peer.prefix(k); });
    });
    c.run();
  });
  add_contest("wide_tree upper_bound_many, " + size, [n](contest& c) {
    const auto values = random_below<int64_t>(n, 100);
    const wide_tree<int64_t> tree(values);
    const auto peer = filled_by_adds<textbook>(values);
    pool<int64_t> masses(n, tree.total());
    std::vector<std::size_t> out(batch);
    const auto one_by_one = [&](const auto& on) {
      std::ranges::transform(masses.next(), out.begin(), [&](auto m) { return on.upper_bound(m); });
    };
    c.add("upsweep, 1 thread", [&] { tree.upper_bound_many(threads(1), masses.next(), out); });
    c.add("upsweep, one by one", [&] { one_by_one(tree); });
    c.add("textbook", [&] { one_by_one(peer); });
    c.run();
  });
}

void stage_sampling(contest& c) {
  std::vector<double> weights(million);
  for (double& weight : weights) weight = source.unit();
  wide_tree<double> wide(weights);
  fenwick_tree<double> fenwick(weights);
  binary_sum_tree<true> branching(weights);
  binary_sum_tree<false> branchless(weights);
  const auto enter = [&](const char* name, auto& tree) {
    c.add(name, [&] {
      repeat([&](operands& random) {
        const std::size_t i = random.below(million);
        tree.set(i, random.unit());
        return tree.upper_bound(random.unit() * tree.total());
      });
    });
  };
  enter("wide_tree", wide);
  enter("binary sum tree", branching);
  enter("binary sum tree, branch-free", branchless);
  enter("fenwick_tree", fenwick);
  c.run();
}

void stage_building(contest& c) {
  const auto values = random_below<int64_t>(32 * million, 100);
  std::vector<int64_t> copy(values.size());
  c.add("fenwick_tree", [&] { benchmark::DoNotOptimize(fenwick_tree<int64_t>(values).total()); });
  c.add("wide_tree", [&] { benchmark::DoNotOptimize(wide_tree<int64_t>(values).total()); });
  c.add("textbook, n adds", [&] { benchmark::DoNotOptimize(filled_by_adds<textbook>(values)); });
  c.add("copy into new memory", [&] {
    detail::node_vector<int64_t> fresh(values.size());
    parallel::for_ranges({}, values.size(), million, [&](std::size_t first, std::size_t last) {
      std::copy_n(values.data() + first, last - first, fresh.data() + first);
    });
    benchmark::DoNotOptimize(fresh.data());
  });
  c.add_copies(values.data(), copy.data(), values.size() * sizeof(int64_t), threads().count());
  c.run();
}

const bool entered = [] {
  const std::pair<std::size_t, const char*> sizes[] = {
      {4096, "4096"}, {million, "1M"}, {32 * million, "32M"}};
  for (const auto& [n, size] : sizes) {
    enter_point_operations<fenwick_tree<int64_t>>("fenwick_tree", n, size);
    enter_point_operations<wide_tree<int64_t>>("wide_tree", n, size);
    enter_batches(n, size);
  }
  add_contest("double set, then search, 1M", stage_sampling);
  return add_contest("build, 32M", stage_building);
}();

}  // namespace
}  // namespace upsweep::bench
