// The cells of linear recurrences.
#include "cells.hpp"

namespace upsweep::bench {
namespace {

template <class T>
subject recurrences(std::string name) {
  return {std::move(name), rounding_floors, [](const shape& s) -> std::optional<entrants> {
            if (s.kind != call::scan && s.kind != call::reverse && s.kind != call::along_axis)
              return {};
            const auto data = std::make_shared<arrays<T>>(s);
            const auto decay = std::make_shared<std::vector<T>>(data->x);
            for (T& factor : *decay) factor *= T(0.9);
            const auto ours = [data, decay, view = data->view_of(*decay)](threads limit) {
              arrays<T>& a = *data;
              if (a.s.kind == call::scan) return linear_recurrence(limit, *decay, a.x, a.y);
              if (a.s.kind == call::along_axis)
                return linear_recurrence(limit, view, a.in, a.out, axis(1));
              linear_recurrence(limit, reversed(*decay), reversed(a.x), reversed(a.y));
            };
            const auto loop = [data, decay] {
              with_step(data->s.step, [&, a = decay->data(), b = data->x.data()](auto at) {
                plain_loop(
                    data->s, data->y.data(), [=](std::size_t i) { return b[at(i)]; },
                    [=](T y, std::size_t i) { return a[at(i)] * y + b[at(i)]; });
              });
            };
            return entrants{ours, loop};
          }};
}

const enrolment recurrence_cells{[] {
  return std::vector{recurrences<float>("float recurrence"),
                     recurrences<double>("double recurrence")};
}};

}  // namespace
}  // namespace upsweep::bench
