// Checks the built-in operators against arithmetic that goes through memory at every step, which no
// optimiser can fuse. Built once for each set of flags.
#include <complex>
#include <cstdio>
#include <utility>
#include <vector>

#include <upsweep/operators/affine.hpp>
#include <upsweep/operators/over.hpp>
#include <upsweep/operators/small_matrix.hpp>

namespace {

using namespace upsweep;

static_assert(compose{}(affine<double>{2, 3}, affine<double>{5, 7}) == affine<double>{10, 22});
static_assert(horner{}(horner_pair<float>{1, 2}, horner_pair<float>{3, 4}).value == 7);
static_assert(multiplies{}(std::complex(1.0, 2.0), std::complex(3.0, 4.0)).imag() == 10);
static_assert((small_matrix<double, 2>{1, 1, 1, 0} * small_vector<double, 2>{3, 2})(0) == 5);

int failures = 0;

void expect(bool right, const char* what) {
  if (!right && ++failures < 20) std::printf("%s differs\n", what);
}

template <class T>
T stored(T value) {
  const volatile T copy = value;
  return copy;
}

template <class T>
std::complex<T> slow_product(std::complex<T> a, std::complex<T> b) {
  return {stored(a.real() * b.real()) - stored(a.imag() * b.imag()),
          stored(a.real() * b.imag()) + stored(a.imag() * b.real())};
}

template <class T>
T value(std::size_t i) {
  return static_cast<T>(stored(static_cast<double>(i * 7919 % 1009 + 1)) / 503);
}

/// Compares `fast` and `slow` on a hundred values of `make`. The loop is one that vectorises.
template <class Make, class Fast, class Slow>
void compare(const char* what, Make make, Fast fast, Slow slow) {
  constexpr std::size_t n = 100;
  std::vector<decltype(make(0))> x(n + 1);
  for (std::size_t i = 0; i <= n; ++i) x[i] = make(4 * i);
  std::vector<decltype(fast(x[0], x[1]))> y(n);
  for (std::size_t i = 0; i < n; ++i) y[i] = fast(x[i], x[i + 1]);
  for (std::size_t i = 0; i < n; ++i) expect(y[i] == slow(x[i], x[i + 1]), what);
}

template <class T>
void check_products() {
  using Z = std::complex<T>;
  using matrix = small_matrix<T, 2>;
  const auto v = value<T>;
  const auto z = [v](std::size_t i) { return Z(v(i), v(i + 1)); };
  compare(
      "compose",
      [&](std::size_t i) {
        return affine<T>{v(i), v(i + 1)};
      },
      compose{},
      [](auto f, auto g) {
        return affine<T>{g.a * f.a, stored(g.a * f.b) + g.b};
      });
  compare(
      "horner",
      [&](std::size_t i) {
        return horner_pair<T>{v(i), v(i + 1)};
      },
      horner{},
      [](auto p, auto q) {
        return horner_pair<T>{stored(p.value * q.power) + q.value, p.power * q.power};
      });
  compare("a complex product", z, multiplies{}, slow_product<T>);
  compare(
      "a complex map",
      [&](std::size_t i) {
        return affine<Z>{z(i), z(i + 2)};
      },
      [](auto f, auto g) { return g(f.b); },
      [](auto f, auto g) { return slow_product(g.a, f.b) + g.b; });
  compare(
      "a real map of complex values",
      [&](std::size_t i) {
        return affine<T, Z>{v(i), z(i + 1)};
      },
      [](auto f, auto g) { return g(f.b); },
      [](auto f, auto g) { return Z(stored(g.a * f.b.real()), stored(g.a * f.b.imag())) + g.b; });
  compare(
      "a map of mixed types",
      [&](std::size_t i) {
        return affine<int, T>{int(i), v(i)};
      },
      [](auto f, auto g) { return g(f.b); },
      [](auto f, auto g) { return stored(static_cast<T>(g.a) * f.b) + g.b; });
  compare(
      "a matrix product",
      [&](std::size_t i) {
        return matrix{v(i), v(i + 1), v(i + 2), v(i + 3)};
      },
      multiplies{},
      [](matrix a, matrix b) {
        const auto at = [&](int i, int j) {
          return stored(a(i, 0) * b(0, j)) + stored(a(i, 1) * b(1, j));
        };
        return matrix{at(0, 0), at(0, 1), at(1, 0), at(1, 1)};
      });
}

void check_over() {
  const auto v = value<float>;
  compare(
      "over",
      [&](std::size_t i) {
        return rgba32f{v(i), v(i + 1), v(i + 2), v(i + 3) / 2};
      },
      over{},
      [](rgba32f f, rgba32f b) {
        const auto under = [&](float near, float far) {
          return stored(near + stored(far * stored(1 - f.a)));
        };
        return rgba32f{under(f.r, b.r), under(f.g, b.g), under(f.b, b.b), under(f.a, b.a)};
      });
}

/// Operands that the compiler knows, against the same ones unknown.
template <class T, int... K>
[[gnu::flatten]] void check_log_sums(std::integer_sequence<int, K...>) {
  const T known[] = {log_sum_exp{}(T(0), T(-K) / 16)...};
  for (const int k : {K...}) {
    expect(known[k] == log_sum_exp{}(stored(T(0)), stored(T(-k) / 16)), "log_sum_exp");
  }
}

}  // namespace

int main() {
  check_products<float>();
  check_products<double>();
  check_over();
  check_log_sums<float>(std::make_integer_sequence<int, 40>());
  check_log_sums<double>(std::make_integer_sequence<int, 40>());
  return failures == 0 ? 0 : 1;
}
