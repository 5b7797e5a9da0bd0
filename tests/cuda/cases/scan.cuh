// Scans and reductions of whole arrays, against the scalar order.
#pragma once

#include <algorithm>

#include "support.cuh"

namespace upsweep::test {

template <class Out, class In, class Op = plus>
std::vector<Out> scanned(const std::vector<In>& x, Op op = {}) {
  const device_array<In> in(x);
  const device_array<Out> out(x.size());
  cuda::inclusive_scan(in.data(), out.data(), x.size(), nullptr, op);
  return out.read();
}

/// Inclusive; from `init`, with the output misaligned; exclusive, in place and misaligned.
template <class T, class Op>
void check_scans(const std::vector<T>& x, Op op, T init, Op host_op) {
  const std::size_t n = x.size();
  require_same(scanned<T>(x, op), reference_scan(x, host_op), "inclusive");
  const std::vector<T> expected = reference_scan<T>(x, host_op, init);
  const device_array<T> in(x);
  const device_array<T> out(n, 1);
  cuda::inclusive_scan(in.data(), out.data(), n, nullptr, op, init);
  require_same(out.read(), expected, "from init");
  const device_array<T> both(x, 3);
  cuda::exclusive_scan(both.data(), both.data(), n, nullptr, init, op);
  require_same(both.read(), shifted(expected, init), "exclusive");
}

template <class T, class Op>
void check_scans(const std::vector<T>& x, Op op, T init) {
  check_scans(x, op, init, op);
}

/// Either side of a block, a warp's part and a tile.
inline const std::vector<std::size_t> short_lengths = {
    0, 1, 15, 16, 17, 511, 512, 513, tile - 1, tile, tile + 1, 3 * tile};

template <class T>
void check_sums() {
  for (const std::size_t n : short_lengths) check_scans(noise<T>(n), plus{}, T(100));
  check_scans(noise<T>(longest), plus{}, T(100));
}

CUDA_CASE(Scan, SumsOfFloat) { check_sums<float>(); }
CUDA_CASE(Scan, SumsOfDouble) { check_sums<double>(); }
CUDA_CASE(Scan, SumsOfInt32Wrap) { check_sums<std::int32_t>(); }
CUDA_CASE(Scan, SumsOfInt64Wrap) { check_sums<std::int64_t>(); }

CUDA_CASE(Scan, EndsEitherSideOfAGroup) {
  for (const std::size_t n : {group - 1, group, group + 1}) {
    const std::vector<float> x = noise<float>(n, 0, 1);
    require_same(scanned<float>(x), reference_scan(x, plus{}), "sum");
  }
}

CUDA_CASE(Scan, SpecialValuesSpreadAsInALoop) {
  constexpr float inf = infinity<float>;
  constexpr float nan = not_a_number<float>;
  require_same(scanned<float, float>({inf, 10}), {inf, inf}, "infinity");
  require_same(scanned<float, float>({1, inf, -inf, 1}), {1, inf, nan, nan}, "both infinities");
  const std::vector<float> zeros(group + tile + 1, -0.0F);
  require_same(scanned<float>(zeros), zeros, "negative zero");
  std::vector<float> x = noise<float>(longest);
  x[5] = inf;
  require_same(scanned<float>(x), reference_scan(x, plus{}), "infinity across groups");
  require_same(scanned<float, float>({1, nan, 3}, maximum{}), {1, nan, nan}, "maximum");
  require_same(scanned<float, float>({2, -inf, -inf}, log_sum_exp{}), {2, 2, 2}, "log-sum-exp");
  require_same(scanned<float, float>({-inf, -inf}, log_sum_exp{}), {-inf, -inf}, "no weight");
}

CUDA_CASE(Scan, BuiltInOperators) {
  const std::size_t n = group + tile + 37;
  check_scans(noise<float>(n, 0.9, 1.103), multiplies{}, 3.0F);
  check_scans(noise<float>(n, -30, 30), log_sum_exp{}, 1.0F);
  // Rounding to float hides the grouping, which double shows.
  check_scans(noise<double>(n, 0.9, 1.103), multiplies{}, 3.0);
  check_scans(noise<double>(n, -30, 30), log_sum_exp{}, 1.0);
  check_scans(noise<float>(3 * tile + 5), maximum{}, 0.5F);
  check_scans(noise<std::uint16_t>(3 * tile + 5), std::bit_xor<>{}, std::uint16_t{7});

  std::vector<float> x(2 * tile, 1e30F);  // partial products overflow
  x[0] = 0;
  require_same(scanned<float>(x, multiplies{}), std::vector<float>(x.size()), "a leading zero");
}

CUDA_CASE(Scan, AWarpFoldsTotalsAsOneThreadWould) {
  constexpr double inf = infinity<double>;
  for (const std::size_t n : {std::size_t{16}, std::size_t{9 * 16 + 3}, 4 * tile + 130 * 16}) {
    // Exponents that leave the range and come back, and a peak that rises in most blocks.
    std::vector<double> factors = noise<double>(n, 1, 1.2), logarithms = noise<double>(n, -3, 3);
    for (std::size_t i = 0; i < n; ++i) {
      factors[i] = std::ldexp(factors[i], i % 600 < 300 ? -40 : 40) * (i % 8 == 0 ? 0.5 : 1);
      logarithms[i] = i < 40 ? -inf : logarithms[i] + static_cast<double>(i % 5000) / 32;
    }
    for (const double special : {1.0, 0.0, inf, not_a_number<double>}) {
      factors[n / 3] = logarithms[n / 3] = special;
      require_same(scanned<double>(factors, multiplies{}), reference_scan(factors, multiplies{}),
                   "product");
      require_same(scanned<double>(logarithms, log_sum_exp{}),
                   reference_scan(logarithms, log_sum_exp{}), "log-sum-exp");
    }
  }
}

CUDA_CASE(Scan, ProductsRoundOnceAtEitherEndOfTheRange) {
  // Runs of 64 factors that go out of range and back, by steps either side of what needs no
  // scaling.
  for (const int step : {7, 17, 34, 59, 60, 64, 70}) {
    for (const int sign : {-1, 1}) {
      std::vector<double> x = noise<double>(1024 + step, 0.7, 1.35);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const std::size_t turn = step == 7 ? 320 : 64;
        x[i] = std::ldexp(i % 7 == 0 ? -x[i] : x[i], (i / turn % 2 == 0 ? sign : -sign) * step);
      }
      require_same(scanned<double>(x, multiplies{}), reference_scan(x, multiplies{}), "product");
    }
  }
}

CUDA_CASE(Scan, FactorsUpToOneNeverRaiseAProduct) {
  std::vector<double> x(tile + 32, 1);
  x[0] = x[tile] = 0.9;
  x[tile + 16] = 0.7;
  const std::vector<double> y = scanned<double>(x, multiplies{});
  require(std::is_sorted(y.rbegin(), y.rend()), "the product rose");
}

CUDA_CASE(Scan, AccumulatesInTheCommonType) {
  const std::vector<std::uint8_t> x = noise<std::uint8_t>(2 * tile + 260);
  require_same(scanned<std::uint64_t>(x), plain_loop<std::uint64_t>(x, std::plus<>{}), "widening");

  const device_array<std::int64_t> big(std::vector<std::int64_t>{1LL << 40, 1LL << 41, 5});
  cuda::exclusive_scan(big.data(), big.data(), 3, nullptr, 0);
  require_same(big.read(), {0, 1LL << 40, 3LL << 40}, "a narrow init");
}

CUDA_CASE(Scan, NoInputChangesOnTheWayIn) {
  require_same(scanned<std::size_t, int>({5, -1, 7}, maximum{}), {5, 5, 7}, "into unsigned");
  require_same(scanned<float, int>({(1 << 24) + 1, -(1 << 24)}), {0x1p24F, 1}, "into float");
  // Sums that need more than 64 bits, across tiles.
  const std::vector<std::int64_t> x = noise<std::int64_t>(2 * tile + 5);
  std::vector<double> expected(x.size());
  detail::int128 total = 0;
  for (std::size_t i = 0; i < x.size(); ++i) expected[i] = static_cast<double>(total += x[i]);
  require_same(scanned<double>(x), expected, "into double");
}

CUDA_CASE(Scan, InitWidensOrIsRefused) {
  const std::vector<float> x = noise<float>(2 * tile + 5);
  const std::size_t n = x.size();
  const device_array<float> in(x);
  const device_array<float> out(n);
  const device_array<char> scratch(cuda::scratch_bytes<float>(n));
  const cuda::context where(nullptr, scratch.data(), cuda::scratch_bytes<float>(n));
  cuda::inclusive_scan(in.data(), out.data(), n, where, plus{}, 0.5);
  require_same(out.read(), reference_scan<float>(x, plus{}, 0.5F), "an init that fits");
  cuda::inclusive_scan(in.data(), out.data(), n, where, plus{}, 0.1);
  const auto wide = reference_scan<double>({x.begin(), x.end()}, plus{}, 0.1);
  require_same(out.read(), {wide.begin(), wide.end()}, "an init that does not");

  const device_array<int> ints(std::vector{1, 2, 3});
  const device_array<int> least(1);
  const device_array<int> starts(std::vector{0, 3});
  int* y = ints.data();
  cuda::reduce(y, least.data(), 3, nullptr, minimum{}, std::numeric_limits<long>::max());
  require_same(least.read(), {1}, "an init that never wins");
  require_error("init does not fit", [&] { cuda::reduce(y, least.data(), 3, {}, plus{}, 0.5); });
  require_error("init does not fit", [&] { cuda::exclusive_scan(y, y, 3, {}, 1LL << 40); });
  require_error("init does not fit", [&] {
    cuda::segmented_exclusive_scan(y, cuda::offsets(starts.data(), 1), y, 3, {}, 0.5);
  });
  require_same(ints.read(), {1, 2, 3}, "the array");
}

CUDA_CASE(Scan, UsersOperatorGetsTheCpusGrouping) {
  for (const std::size_t n : short_lengths) check_scans(noise<std::uint32_t>(n), scramble{}, 9U);
  check_scans(noise<std::uint32_t>(longest), scramble{}, 9U);
}

CUDA_CASE(Scan, OperatorSeesOnlyRealNeighboursInOrder) {
  const device_array<int> misused(std::vector{0});
  const concatenate op{misused.data()};
  std::vector<std::size_t> lengths = short_lengths;
  lengths.push_back(group + tile + 600);
  for (const std::size_t n : lengths) {
    check_scans(unit_intervals(n), op, prelude, concatenate{});
    check_scans(unit_intervals(n), exact(op), prelude, exact(concatenate{}));
  }
  require_same(misused.read(), {0}, "misuse");
}

CUDA_CASE(Scan, ProductsOfMatrices) {
  using matrix = small_matrix<std::uint32_t, 2>;
  std::vector<matrix> x;  // each invertible, so that the product never decays to zero
  for (const std::uint32_t v : noise<std::uint32_t>(2 * tile + 100)) x.push_back({v, 1, 1, 0});
  require_same(scanned<matrix>(x, multiplies{}), plain_loop<matrix>(x, multiplies{}), "matrices");
}

CUDA_CASE(Scan, ComposesAffineMaps) {
  using map = affine<std::uint32_t>;  // staged, but less aligned than its size
  std::vector<map> x;
  for (const std::uint32_t v : noise<std::uint32_t>(2 * tile + 100)) x.push_back({v | 1, v >> 3});
  check_scans(x, compose{}, map{3, 4});
}

CUDA_CASE(Scan, ComposeFusesNoMultiplication) {
  std::vector<affine<float>> x;
  for (const float v : noise<float>(2 * tile + 100)) x.push_back({1 - v / 64, v});
  require_same(scanned<affine<float>>(x, compose{}), reference_scan(x, compose{}), "maps");
}

template <class Out, class In, class Op>
void check_reduce(const std::vector<In>& x, Op op) {
  const std::vector<Out> wide(x.begin(), x.end());
  const device_array<In> in(x, x.size() % 2);
  const device_array<Out> out(2);
  cuda::reduce(in.data(), out.data(), x.size(), nullptr, op);
  cuda::reduce(in.data(), out.data() + 1, x.size(), nullptr, op, Out(5));
  require_same(out.read(),
               {reference_scan(wide, op).back(), reference_scan<Out>(wide, op, 5).back()},
               "reduce");
}

CUDA_CASE(Reduce, IsTheScansLastValue) {
  for (const std::size_t n : {std::size_t{1}, std::size_t{32}, tile, tile + 1, group, longest}) {
    check_reduce<float>(noise<float>(n), plus{});
    check_reduce<std::uint32_t>(noise<std::uint32_t>(n), scramble{});
  }
  check_reduce<std::int64_t>(noise<std::int32_t>(group + 17), plus{});
}

CUDA_CASE(Reduce, OfNothingIsInitOrTheIdentity) {
  const device_array<float> out(2);
  cuda::reduce<float>(nullptr, out.data(), 0);
  cuda::reduce<float>(nullptr, out.data() + 1, 0, nullptr, plus{}, 4);
  require_same(out.read(), {0, 4}, "empty");
  const device_array<std::uint32_t> word(1);
  require_error("no identity",
                [&] { cuda::reduce<std::uint32_t>(nullptr, word.data(), 0, nullptr, scramble{}); });
}

CUDA_CASE(Scan, CallersScratchMayHoldAnything) {
  const std::vector<double> x = noise<double>(group + tile + 1);
  const std::size_t bytes = cuda::scratch_bytes<double>(x.size());
  const guarded_memory scratch(bytes, 8);
  const device_array<double> y(x);
  const cuda::context where(nullptr, scratch.data(), bytes);
  cuda::inclusive_scan(y.data(), y.data(), x.size(), where);
  cuda::inclusive_scan(y.data(), y.data(), x.size(), where);
  require_same(y.read(), reference_scan(reference_scan(x, plus{}), plus{}), "twice");
  scratch.check_guards();
}

CUDA_CASE(Scan, BadArgumentsAreRefusedBeforeAnythingIsWritten) {
  const std::vector<float> x = noise<float>(3 * tile);
  const device_array<float> array(x);
  float* p = array.data();
  const auto scan = [](const float* in, float* out, std::size_t n, cuda::context where = {}) {
    return [=] { cuda::inclusive_scan(in, out, n, where); };
  };
  auto* odd = reinterpret_cast<float*>(reinterpret_cast<char*>(p) + 2);
  const device_array<char> scratch(1024);
  require_error("the input overlaps the output", scan(p, p + 1, 100));
  require_error("the input overlaps the output", scan(p + 99, p, 100));
  require_error("the output is a null pointer", scan(p, nullptr, 1));
  require_error("the input is not aligned", scan(odd, p + 100, 1));
  require_error("the limit is", scan(p, p, static_cast<std::size_t>(-1)));
  require_error("has 8 bytes, and needs", scan(p, p, x.size(), {nullptr, scratch.data(), 8}));
  require_error("not aligned to 8", scan(p, p, x.size(), {nullptr, scratch.data() + 4, 1000}));
  require_error("scratch memory overlaps", scan(p, p, x.size(), {nullptr, p, 1000}));
  require_error("overlaps", [&] { cuda::reduce(p, p + 5, 10); });
  require_same(array.read(), x, "the array");
}

}  // namespace upsweep::test
