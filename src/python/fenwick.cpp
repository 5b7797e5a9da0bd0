// The calls of a Fenwick tree.
#include <cmath>
#include <stdexcept>
#include <string>

#include "python/shared_tree.hpp"

namespace upsweep::python {
namespace {

/// Throws where a search would give an index that nothing was drawn for.
template <class T>
void check_weights(const fenwick_tree<T>& weights) {
  const T total = total_weight(weights);
  if (!std::isfinite(total) || total < 0) {
    throw std::invalid_argument(
        "upsweep: a weight is negative, infinite or NaN, or too large: the total is " +
        std::to_string(total));
  }
}

template <class T>
std::span<T> as_many(const array& part, std::size_t size) {
  if (part.size() != size) detail::refuse_size("an array of the batch", part.size(), size);
  return part.span<T>();
}

template <class T>
void bind_tree(nb::module_& core, const char* name) {
  using shared = shared_tree<T>;
  using tree = fenwick_tree<T>;
  using std::size_t;
  nb::class_<shared>(core, name)
      .def(nb::init<const array&, std::optional<int>>())
      .def("size", [](shared& self) { return self.ask([](tree& t) { return t.size(); }); })
      .def("total", [](shared& self) { return self.ask([](tree& t) { return t.total(); }); })
      .def("get",
           [](shared& self, size_t i) { return self.ask([=](tree& t) { return t.get(i); }); })
      .def("prefix",
           [](shared& self, size_t k) { return self.ask([=](tree& t) { return t.prefix(k); }); })
      .def("range",
           [](shared& self, size_t first, size_t last) {
             return self.ask([=](tree& t) { return t.range(first, last); });
           })
      .def("upper_bound",
           [](shared& self, T mass) {
             return self.ask([=](tree& t) {
               check_weights(t);
               return t.upper_bound(mass);
             });
           })
      .def("add", [](shared& self, size_t i, T x) { self.use([=](tree& t) { t.add(i, x); }); })
      .def("set", [](shared& self, size_t i, T x) { self.use([=](tree& t) { t.set(i, x); }); })
      .def("add_many",
           [](shared& self, const array& indices, const array& deltas) {
             const auto i = indices.span<const size_t>();
             const auto x = as_many<const T>(deltas, i.size());
             self.change_many(i, [=](tree& t, size_t at, size_t n) {
               t.add_many(i.subspan(at, n), x.subspan(at, n));
             });
           })
      .def("set_many",
           [](shared& self, const array& indices, const array& values) {
             const auto i = indices.span<const size_t>();
             const auto x = as_many<const T>(values, i.size());
             self.change_many(i, [=](tree& t, size_t at, size_t n) {
               t.set_many(i.subspan(at, n), x.subspan(at, n));
             });
           })
      .def("append_many",
           [](shared& self, const array& values) { self.append_many(values.span<const T>()); })
      .def("get_many",
           [](shared& self, const array& indices, const array& out) {
             const auto i = indices.span<const size_t>();
             const auto y = as_many<T>(out, i.size());
             self.ask_many(y.size(), threads(1), [=](tree& t, size_t at, size_t n) {
               for (size_t j = at; j < at + n; ++j) y[j] = t.get(i[j]);
             });
           })
      .def("range_many",
           [](shared& self, const array& firsts, const array& lasts, const array& out) {
             const auto first = firsts.span<const size_t>();
             const auto last = as_many<const size_t>(lasts, first.size());
             const auto y = as_many<T>(out, first.size());
             self.ask_many(y.size(), threads(1), [=](tree& t, size_t at, size_t n) {
               for (size_t j = at; j < at + n; ++j) y[j] = t.range(first[j], last[j]);
             });
           })
      .def("prefix_many",
           [](shared& self, const array& counts, const array& out, std::optional<int> count) {
             const auto k = counts.span<const size_t>();
             const auto y = as_many<T>(out, k.size());
             self.ask_many(y.size(), limit_of(count), [=](tree& t, size_t at, size_t n) {
               t.prefix_many(limit_of(count), k.subspan(at, n), y.subspan(at, n));
             });
           })
      .def("upper_bound_many",
           [](shared& self, const array& masses, const array& out, std::optional<int> count) {
             const auto x = masses.span<const T>();
             const auto y = as_many<size_t>(out, x.size());
             self.ask_many(y.size(), limit_of(count), [=](tree& t, size_t at, size_t n) {
               check_weights(t);
               t.upper_bound_many(limit_of(count), x.subspan(at, n), y.subspan(at, n));
             });
           })
      .def("copy_values", [](shared& self, const array& out) {
        const auto y = out.span<T>();
        // The tree may have grown since `out` was made, but the first values are still its own.
        self.ask_many(y.size(), threads(1), [=](tree& t, size_t at, size_t n) {
          for (size_t i = at; i < at + n; ++i) y[i] = t.get(i);
        });
      });
}

}  // namespace

void bind_fenwick(nb::module_& core) {
  forks::watch();
  bind_tree<std::int64_t>(core, "IntegerTree");
  bind_tree<double>(core, "FloatTree");
}

}  // namespace upsweep::python
