// Every operator and element type of the catalogues, against the operator's definition.
#include <memory>
#include <span>

#include <upsweep/scan/axis.hpp>
#include <upsweep/scan/segmented.hpp>

#include "scan/reference.hpp"
#include "support/catalogue.hpp"

namespace upsweep::test {
namespace {

/// A contiguous copy, which std::vector<bool> is not.
template <class T>
struct plain_array : std::span<T> {
  explicit plain_array(const std::vector<T>& values) : memory(new T[values.size()]) {
    std::span<T>::operator=({memory.get(), values.size()});
    std::ranges::copy(values, this->begin());
  }

  std::unique_ptr<T[]> memory;
};

TEST(Catalogue, EachOperatorScansEachOfItsTypes) {
  for_each_pair([]<class Op, class E>(Op op, E) {
    using Out = detail::output_t<Op, E>;
    const auto values = sample_values<E>(2 * order::tile_size + 37, 1);
    const plain_array x(values);
    const plain_array expected(by_definition<Op>(values));
    for_each_isa([&] {
      const plain_array y(std::vector<Out>(x.size()));
      upsweep::inclusive_scan(std::span(x), std::span(y), op);
      EXPECT_TRUE(same_bits(y, expected));
    });
  });
}

template <class T>
std::vector<T> part_of(const std::vector<T>& x, std::size_t first, std::size_t last) {
  return {x.begin() + static_cast<long>(first), x.begin() + static_cast<long>(last)};
}

template <class Op, class E, class Out = detail::output_t<Op, E>>
void check_arrays(const std::vector<E>& x) {
  using T = detail::partial_t<Op, E>;
  const auto expected = by_definition<Op>(x);
  std::vector<Out> y(x.size());
  upsweep::inclusive_scan(threads(3), x, y, Op{});
  EXPECT_TRUE(same_bits(y, expected)) << "on threads";

  const std::vector<E> backwards(x.rbegin(), x.rend());
  upsweep::inclusive_scan(threads(3), reversed(backwards), reversed(y), Op{});
  std::ranges::reverse(y);
  EXPECT_TRUE(same_bits(y, expected)) << "in reverse";

  scanner<E, Op> stream;
  const std::size_t cut = order::tile_size + 5;
  stream.exclusive(std::span(x).first(cut), std::span(y).first(cut));
  stream.exclusive(threads(3), std::span(x).subspan(cut), std::span(y).subspan(cut));
  EXPECT_TRUE(same_bits(y, shifted(expected, detail::lower<Out, Op>(traits_of<Op, T>::identity()))))
      << "as a stream";

  scanner<E, Op> folded;
  folded.add(threads(3), x);
  EXPECT_TRUE(
      same_bits(std::vector{stream.total(), folded.total(), static_cast<Out>(reduce(x, Op{}))},
                std::vector(3, expected.back())));
}

template <class Op, class E, class Out = detail::output_t<Op, E>>
void check_segments() {
  const std::vector<std::size_t> starts{0, 3, 40, 41, 340, 9000};
  const auto x = sample_values<E>(starts.back(), 3);
  std::vector<Out> y(x.size()), totals(starts.size() - 1);
  segmented_inclusive_scan(x, offsets(starts), y, Op{});
  segmented_reduce(x, offsets(starts), totals, Op{});
  for (std::size_t k = 0; k < totals.size(); ++k) {
    const auto expected = by_definition<Op>(part_of(x, starts[k], starts[k + 1]));
    EXPECT_TRUE(same_bits(part_of(y, starts[k], starts[k + 1]), expected)) << "segment " << k;
    EXPECT_TRUE(same_bits(std::vector{totals[k]}, std::vector{expected.back()})) << "total " << k;
  }
}

template <class Op, class E, class Out = detail::output_t<Op, E>>
void check_axes() {
  const std::vector<std::size_t> shape{300, 70};
  const auto x = sample_values<E>(shape[0] * shape[1], 4);
  std::vector<Out> y(x.size());
  for (const int along : {0, 1}) {
    upsweep::inclusive_scan(strided(x.data(), shape), strided(y.data(), shape), axis(along), Op{});
    for (std::size_t k = 0; k < shape[1 - along]; ++k) {
      const auto slice = [&](const auto& matrix) {
        auto values = part_of(matrix, 0, shape[along]);
        for (std::size_t i = 0; i < values.size(); ++i)
          values[i] = matrix[along == 0 ? i * shape[1] + k : k * shape[1] + i];
        return values;
      };
      ASSERT_TRUE(same_bits(slice(y), by_definition<Op>(slice(x)))) << "axis " << along;
    }
  }
}

TEST(Catalogue, EachEntryReachesEveryKindOfScan) {
  for_each_entry([]<class Op, class E>(Op, E) {
    check_arrays<Op>(sample_values<E>(order::group_size + 5000, 2));
    check_segments<Op, E>();
    check_axes<Op, E>();
  });
}

TEST(Catalogue, NamesAreDistinctAndFindTheirEntries) {
  detail::for_each_operator([]<class Op>(Op, detail::operator_names names) {
    for (const std::string_view name : names) {
      EXPECT_TRUE(detail::with_operator(
          name, [&]<class Found>(Found) { EXPECT_TRUE((std::same_as<Found, Op>)) << name; }));
    }
  });
  for (const detail::element_type type : detail::element_types)
    EXPECT_EQ(detail::find_element(type.name()), type);
  EXPECT_FALSE(detail::with_operator("median", [](auto) {}));
}

}  // namespace
}  // namespace upsweep::test
