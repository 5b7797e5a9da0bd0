// Fenwick trees that several Python threads may share.
#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <shared_mutex>

#include <upsweep/trees/fenwick_tree.hpp>

#include "python/module.hpp"

namespace upsweep::python {
namespace {

// Every call on a tree holds this shared, and fork() takes it whole, so that a child inherits no
// tree that is locked or half changed.
std::shared_mutex fork_gate;

template <class T>
class shared_tree {
 public:
  using tree = fenwick_tree<T>;

  shared_tree(const array& values, int count) {
    const auto first = values.span<const T>();
    without_gil(first.size(), [&] { tree_ = tree(limit_of(count), first); });
  }

  /// Runs `work(tree)` under the lock. Nobody waits for the GIL while holding the lock, or, since
  /// a batch may hold it for long, for the lock while holding the GIL.
  template <class Work>
  void use(std::size_t elements, const Work& work) {
    if (elements <= 1 && try_use(work)) return;
    without_gil(static_cast<std::size_t>(-1), [&] {
      const std::shared_lock gate(fork_gate);
      const std::lock_guard lock(mutex_);
      work(tree_);
    });
  }

  /// The same for one query, whose answer it returns.
  template <class Query>
  auto ask(const Query& query) {
    decltype(query(tree_)) answer{};
    use(1, [&](tree& self) { answer = query(self); });
    return answer;
  }

 private:
  template <class Work>
  bool try_use(const Work& work) {
    const std::unique_lock lock(mutex_, std::try_to_lock);  // the GIL keeps os.fork() out
    if (lock) work(tree_);
    return lock.owns_lock();
  }

  std::mutex mutex_;
  tree tree_;
};

template <class T>
void bind_tree(nb::module_& core, const char* name) {
  using shared = shared_tree<T>;
  using tree = fenwick_tree<T>;
  using std::size_t;
  nb::class_<shared>(core, name)
      .def(nb::init<const array&, int>())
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
             return self.ask([=](tree& t) { return t.upper_bound(mass); });
           })
      .def("add", [](shared& self, size_t i, T x) { self.use(1, [=](tree& t) { t.add(i, x); }); })
      .def("set", [](shared& self, size_t i, T x) { self.use(1, [=](tree& t) { t.set(i, x); }); })
      .def("add_many",
           [](shared& self, const array& indices, const array& deltas) {
             self.use(indices.size(), [i = indices.span<const size_t>(),
                                       x = deltas.span<const T>()](tree& t) { t.add_many(i, x); });
           })
      .def("set_many",
           [](shared& self, const array& indices, const array& values) {
             self.use(indices.size(), [i = indices.span<const size_t>(),
                                       x = values.span<const T>()](tree& t) { t.set_many(i, x); });
           })
      .def("append_many",
           [](shared& self, const array& values) {
             self.use(values.size(), [x = values.span<const T>()](tree& t) {
               for (const T value : x) t.append(value);
             });
           })
      .def("get_many",
           [](shared& self, const array& indices, const array& out) {
             self.use(out.size(), [i = indices.span<const size_t>(), y = out.span<T>()](tree& t) {
               for (size_t j = 0, n = detail::checked_size(i, y); j < n; ++j) y[j] = t.get(i[j]);
             });
           })
      .def("range_many",
           [](shared& self, const array& firsts, const array& lasts, const array& out) {
             self.use(out.size(), [first = firsts.span<const size_t>(),
                                   last = lasts.span<const size_t>(), y = out.span<T>()](tree& t) {
               detail::checked_size(first, y);
               for (size_t j = 0, n = detail::checked_size(last, y); j < n; ++j) {
                 y[j] = t.range(first[j], last[j]);
               }
             });
           })
      .def("prefix_many",
           [](shared& self, const array& counts, const array& out, int count) {
             self.use(out.size(), [=, k = counts.span<const size_t>(), y = out.span<T>()](tree& t) {
               t.prefix_many(limit_of(count), k, y);
             });
           })
      .def("upper_bound_many",
           [](shared& self, const array& masses, const array& out, int count) {
             self.use(out.size(), [=, x = masses.span<const T>(), y = out.span<size_t>()](tree& t) {
               t.upper_bound_many(limit_of(count), x, y);
             });
           })
      .def("copy_values", [](shared& self, const array& out) {
        self.use(out.size(), [y = out.span<T>()](tree& t) {
          // The tree may have grown since `out` was made, but the first values are still its own.
          for (size_t i = 0; i < y.size(); ++i) y[i] = t.get(i);
        });
      });
}

}  // namespace

void bind_fenwick(nb::module_& core) {
  // The child makes a new gate, since the old one may count waiters that it does not have.
  pthread_atfork([] { fork_gate.lock(); }, [] { fork_gate.unlock(); },
                 [] { new (&fork_gate) std::shared_mutex; });
  bind_tree<std::int64_t>(core, "IntegerTree");
  bind_tree<double>(core, "FloatTree");
}

}  // namespace upsweep::python
