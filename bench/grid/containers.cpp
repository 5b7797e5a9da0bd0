// The cells of containers and views, each beside a loop over the same range.
#include <Eigen/Core>
#include <deque>
#include <ranges>

#include "cells.hpp"

namespace upsweep::bench {
namespace {

constexpr floors range_floors{0.8, 0.8};

/// Scans `view(x)` into `y`. `x` and `y` are containers of the given types, filled with T.
template <class T, class X, class Y, class Op, class View = std::identity>
subject scans_of(std::string name, Op op, View view = {}) {
  return {std::move(name), range_floors, [=](const shape& s) -> std::optional<entrants> {
            if (s.kind != call::scan && s.kind != call::reduce) return {};
            const auto x = std::make_shared<X>(s.size());
            const auto y = std::make_shared<Y>(s.size());
            std::ranges::copy(values<T>(s.size()), x->begin());
            const bool reduces = s.kind == call::reduce;
            const auto ours = [=](threads limit) {
              if (reduces) return benchmark::DoNotOptimize(upsweep::reduce(limit, view(*x), op));
              upsweep::inclusive_scan(limit, view(*x), *y, op);
            };
            const auto loop = [=] {
              auto&& range = view(*x);
              auto in = range.begin();
              const auto end = range.end();
              if (reduces) {
                reduce_t<decltype(range), Op> total = *in;
                while (++in != end) total = op(total, *in);
                return benchmark::DoNotOptimize(+total);
              }
              auto out = y->begin();
              T total = *out = *in;
              while (++in != end) *++out = total = op(total, *in);
            };
            return entrants{ours, loop};
          }};
}

template <class T>
struct particle {
  particle(T value = {}) : mass(value) {}

  T mass;
  T place[3] = {};
};

template <class T, class Op>
void add_ranges(std::vector<subject>& all, const std::string& name, Op op) {
  using eigen = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  using vector = std::vector<T>;
  const auto squares = [](auto& x) { return transformed(x, [](T v) { return v * v; }); };
  const auto backwards = [](auto& x) { return reversed(x); };
  all.insert(all.end(),
             {scans_of<T, eigen, eigen>(name + " in Eigen", op),
              scans_of<T, std::deque<T>, std::deque<T>>(name + " in a deque", op),
              scans_of<T, std::deque<T>, vector>(name + " of a reversed deque", op, backwards),
              scans_of<T, vector, vector>(name + " of squares", op, squares)});
#if !defined(__clang__) || __clang_major__ >= 16  // earlier ones cannot compile libstdc++'s views
  const auto masses = [](auto& x) { return x | std::views::transform(&particle<T>::mass); };
  all.push_back(scans_of<T, std::vector<particle<T>>, vector>(name + " of a member", op, masses));
#endif
}

const enrolment container_cells{[] {
  std::vector<subject> all;
  add_ranges<std::int32_t>(all, "int32 sum", std::plus<>());
  add_ranges<float>(all, "float sum", std::plus<>());
  add_ranges<int>(all, "int32 minimum by a lambda", [](int a, int b) { return std::min(a, b); });
  return all;
}};

}  // namespace
}  // namespace upsweep::bench
