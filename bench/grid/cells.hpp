// What each cell runs: upsweep's call, and the loop that a user would write for that shape.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <span>

#include <upsweep/upsweep.hpp>

#include "grid.hpp"

namespace upsweep::bench {

/// Floats lie so near 1 that a long product stays normal, and integers so near 0 that no sum wraps.
template <class T>
std::vector<T> values(std::size_t n) {
  std::minstd_rand random(1);
  std::vector<T> x(n);
  for (T& value : x) {
    const int small = static_cast<int>(random() % 201) - 100;
    if constexpr (requires { T::drawn(small); }) {
      value = T::drawn(small);
    } else {
      value = static_cast<T>(std::integral<T> ? small : 1 + small * 1e-6);
    }
  }
  return x;
}

template <class T>
struct arrays {
  explicit arrays(const shape& of) : s(of), x(values<T>(s.size() * s.step)), y(s.size()) {
    for (std::size_t k = 0; s.kind == call::segmented && k <= s.outer; ++k)
      starts.push_back(k * s.length);
  }

  [[nodiscard]] strided<const T> view_of(const std::vector<T>& input) const {
    const auto step = static_cast<std::ptrdiff_t>(s.step),
               row = static_cast<std::ptrdiff_t>(s.inner) * step;
    return {input.data(),
            {s.outer, s.length, s.inner},
            {static_cast<std::ptrdiff_t>(s.length) * row, row, step}};
  }

  /// Each row from its end.
  template <class E>
  [[nodiscard]] strided<E> backwards(E* rows) const {
    return {rows + s.length - 1, {s.outer, s.length}, {static_cast<std::ptrdiff_t>(s.length), -1}};
  }

  shape s;
  std::vector<T> x, y;
  std::vector<std::size_t> starts;
  strided<const T> in = view_of(x);
  strided<T> out{y.data(), {s.outer, s.length, s.inner}};
  strided<const T> reversed_in = backwards<const T>(x.data());
  strided<T> reversed_out = backwards(y.data());
};

/// Output i is `first(i)` at the start of a slice, and elsewhere `next(the one before, i)`.
template <class T, class First, class Next>
void plain_loop(const shape& s, T* y, First first, Next next) {
  const std::size_t length = s.length, inner = s.inner, n = s.size();
  if (s.kind == call::reverse || s.kind == call::reversed_rows) {
    for (std::size_t at = 0; at < n; at += length) {
      T total = y[at + length - 1] = first(at + length - 1);
      for (std::size_t i = at + length - 1; i-- > at;) y[i] = total = next(total, i);
    }
  } else if (s.kind == call::reduce) {
    T total = first(0);
    for (std::size_t i = 1; i < n; ++i) total = next(total, i);
    y[0] = total;
  } else if (s.kind == call::exclusive || s.kind == call::exclusive_rows) {
    const T init = first(0);
    for (std::size_t at = 0; at < n; at += length) {
      T total = init;
      for (std::size_t i = at; i < at + length; ++i) y[i] = std::exchange(total, next(total, i));
    }
  } else if (inner == 1) {
    for (std::size_t at = 0; at < n; at += length) {
      T total = y[at] = first(at);
      for (std::size_t i = at + 1; i < at + length; ++i) y[i] = total = next(total, i);
    }
  } else {
    for (std::size_t at = 0; at < n; at += length * inner) {
      for (std::size_t j = 0; j < inner; ++j) y[at + j] = first(at + j);
      for (std::size_t row = at + inner; row < at + length * inner; row += inner) {
        for (std::size_t j = row; j < row + inner; ++j) y[j] = next(y[j - inner], j);
      }
    }
  }
}

/// Calls `f(index)`, where `index(i)` is the place of input i: for a dense one, visibly `i`.
template <class F>
void with_step(std::size_t step, const F& f) {
  if (step == 1) return f([](std::size_t i) { return i; });
  f([step](std::size_t i) { return i * step; });
}

/// `op` is what upsweep is given, and `plain` what the loop calls. Floats lie near `scale`.
template <class T, class Op, class Plain = Op>
subject scans(std::string name, floors least, Op op, Plain plain = {}, double scale = 1) {
  return {std::move(name), least, [=](const shape& s) -> std::optional<entrants> {
            const auto data = std::make_shared<arrays<T>>(s);
            if constexpr (std::floating_point<T>) {
              for (T& value : data->x) value *= static_cast<T>(scale);
            }
            const auto ours = [data, op](threads limit) {
              arrays<T>& a = *data;
              switch (a.s.kind) {
                case call::scan:
                  return upsweep::inclusive_scan(limit, a.x, a.y, op);
                case call::exclusive:
                  return upsweep::exclusive_scan(limit, a.x, a.y, a.x[0], op);
                case call::reverse:
                  return upsweep::inclusive_scan(limit, reversed(a.x), reversed(a.y), op);
                case call::reduce:
                  return benchmark::DoNotOptimize(upsweep::reduce(limit, a.x, op));
                case call::segmented:
                  return segmented_inclusive_scan(limit, a.x, offsets(a.starts), a.y, op);
                case call::along_axis:
                  return upsweep::inclusive_scan(limit, a.in, a.out, axis(1), op);
                case call::reversed_rows:
                  return upsweep::inclusive_scan(limit, a.reversed_in, a.reversed_out, axis(1), op);
                case call::exclusive_rows:
                  return upsweep::exclusive_scan(limit, a.in, a.out, axis(1), a.x[0], op);
              }
            };
            const auto loop = [data, plain] {
              with_step(data->s.step, [&, x = data->x.data()](auto at) {
                plain_loop(
                    data->s, data->y.data(), [=](std::size_t i) { return x[at(i)]; },
                    [=](T total, std::size_t i) { return plain(total, x[at(i)]); });
              });
            };
            return entrants{ours, loop};
          }};
}

}  // namespace upsweep::bench
