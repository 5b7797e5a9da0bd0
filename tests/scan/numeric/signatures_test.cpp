// Every signature of <numeric> beside the standard's own, over each category of iterator.
#include <upsweep/numeric.hpp>

#include <deque>
#include <execution>
#include <forward_list>
#include <list>
#include <sstream>

#include "support/support.hpp"

namespace upsweep::test {
namespace {

using word = std::uint32_t;
using wide = std::uint64_t;

/// Composes maps x -> a * x + b on 16 bits, so it is associative and does not commute. On wider
/// operands it ignores the bits above both.
struct compose_maps {
  word operator()(wide f, wide g) const {
    const word a = (f >> 16 | 1) * (g >> 16 | 1), b = f * (g >> 16 | 1) + g;
    return a << 16 | (b & 0xffff);
  }
};

constexpr auto scramble = [](word x) { return x * 0x9e3779b9U + 1; };
constexpr auto difference = [](word a, word b) { return a - 3 * b; };

// The calls of one name in each library. The standard's is always given no policy. Unqualified, a
// call finds both by its arguments, and must not be ambiguous.
#define BOTH(name)                                   \
  [](auto... arguments) {                            \
    using numeric::name;                             \
    static_assert(requires { name(arguments...); }); \
    return numeric::name(arguments...);              \
  },                                                 \
      [](auto... arguments) { return std::name(arguments...); }

/// Runs the 14 signatures through `scan(ours, theirs, arguments...)` and `fold`, which add the
/// iterators. A reduction's operator must commute. A `wide` init shows the accumulator's type.
template <class Scan, class Fold>
void each_signature(const Scan& scan, const Fold& fold, const std::vector<word>& other) {
  scan(BOTH(inclusive_scan));
  scan(BOTH(inclusive_scan), compose_maps());
  scan(BOTH(inclusive_scan), compose_maps(), word{0x30007});
  scan(BOTH(exclusive_scan), wide{5});
  scan(BOTH(exclusive_scan), word{0x50003}, compose_maps());
  scan(BOTH(transform_inclusive_scan), compose_maps(), scramble);
  scan(BOTH(transform_inclusive_scan), compose_maps(), scramble, word{0x70001});
  scan(BOTH(transform_exclusive_scan), word{0x90002}, compose_maps(), scramble);
  fold(BOTH(reduce));
  fold(BOTH(reduce), word{7});
  fold(BOTH(reduce), wide{9}, std::bit_xor<>());
  fold(BOTH(transform_reduce), word{2}, std::plus<>(), scramble);
  fold(BOTH(transform_reduce), other.begin(), word{3});
  fold(BOTH(transform_reduce), other.begin(), word{4}, std::bit_xor<>(), difference);
}

/// Compares the libraries on the iterators that `open()` gives to `x`. `write(call)` gives `call`
/// an output iterator, checks the one that it returns, and gives back what was written.
template <class Open, class Write, class... Policy>
void expect_standard(const std::vector<word>& x, const Open& open, const Write& write,
                     const Policy&... policy) {
  int signature = 0;
  const auto scan = [&](auto ours, auto theirs, auto... rest) {
    std::vector<wide> expected(x.size());
    theirs(x.data(), x.data() + x.size(), expected.data(), rest...);
    const auto ends = open();
    const auto call = [&](auto out) {
      return ours(policy..., ends.first, ends.second, out, rest...);
    };
    ++signature;
    EXPECT_TRUE(same_bits(write(call), expected)) << "signature " << signature;
  };
  const auto fold = [&](auto ours, auto theirs, auto... rest) {
    const auto expected = theirs(x.data(), x.data() + x.size(), rest...);
    const auto ends = open();
    const auto total = ours(policy..., ends.first, ends.second, rest...);
    static_assert(std::same_as<decltype(total), decltype(expected)>);
    ++signature;
    EXPECT_EQ(total, expected) << "signature " << signature;
  };
  each_signature(scan, fold, random_values<word>(x.size(), 2));
}

template <class Container>
auto ends_of(const std::vector<word>& x) {
  return [all = Container(x.begin(), x.end())] { return std::pair(all.begin(), all.end()); };
}

template <class Container>
auto into(std::size_t n) {
  return [n](const auto& call) {
    Container y(n);
    EXPECT_TRUE(call(y.begin()) == y.end());
    return std::vector<wide>(y.begin(), y.end());
  };
}

template <class Body>
void for_each_input(std::initializer_list<std::size_t> sizes, const Body& body) {
  for (const std::size_t n : sizes) {
    SCOPED_TRACE(n);
    body(random_values<word>(n, n), n);
  }
}

TEST(Signatures, OnVectors) {
  for_each_input({0, 1, 2, 17, 129, 5000, 400001}, [](const auto& x, std::size_t n) {
    const auto open = ends_of<std::vector<word>>(x);
    const auto write = into<std::vector<wide>>(n);
    expect_standard(x, open, write);
    expect_standard(x, open, write, std::execution::par);
  });
}

TEST(Signatures, FromAVectorToAnInserter) {
  const auto write = [](const auto& call) {
    std::vector<wide> y{1};
    *call(std::back_inserter(y)) = 2;
    EXPECT_TRUE(y.front() == 1 && y.back() == 2);
    return std::vector(y.begin() + 1, y.end() - 1);
  };
  for_each_input({0, 1, 95, 96, 5000}, [&](const auto& x, std::size_t) {
    expect_standard(x, ends_of<std::vector<word>>(x), write);
  });
}

TEST(Signatures, FromAListToAForwardList) {
  for_each_input({0, 1, 2, 300}, [](const auto& x, std::size_t n) {
    const auto open = ends_of<std::list<word>>(x);
    const auto write = into<std::forward_list<wide>>(n);
    expect_standard(x, open, write);
    expect_standard(x, open, write, std::execution::seq);
  });
}

TEST(Signatures, FromAStreamToAStream) {
  using reader = std::istream_iterator<word>;
  const auto write = [](const auto& call) {
    std::stringstream text;
    call(std::ostream_iterator<wide>(text, " "));
    return std::vector<wide>(std::istream_iterator<wide>(text), {});
  };
  for_each_input({0, 1, 2, 300}, [&](const auto& x, std::size_t) {
    std::stringstream text;
    const auto open = [&] {
      text = {};
      std::copy(x.begin(), x.end(), std::ostream_iterator<word>(text, " "));
      return std::pair(reader(text), reader());
    };
    expect_standard(x, open, write);
  });
}

TEST(Signatures, FromADequeToAList) {
  for_each_input({0, 1, 129, 5000}, [](const auto& x, std::size_t n) {
    expect_standard(x, ends_of<std::deque<word>>(x), into<std::list<wide>>(n));
  });
}

#undef BOTH

}  // namespace
}  // namespace upsweep::test
