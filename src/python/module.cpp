#include "python/module.hpp"

#include <unistd.h>

#include <exception>

#include <upsweep/parallel/team.hpp>

namespace upsweep::python {
namespace {

// Less work than this takes a few microseconds, and getting the GIL back can take milliseconds.
constexpr std::size_t least_work_without_gil = 1024;

void take_gil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // At exit, Python before 3.14 ends a daemon thread by unwinding it from here, which would
    // abort the process in nanobind's frames. Later versions park the thread, as this does.
    for (;;) pause();
  }
}

/// Has the system provide the pages of a new array, on all threads. A scan's threads work side by
/// side, so they would otherwise both wait for each huge page to be cleared.
void fault_in(const array& fresh, int count) {
  constexpr std::size_t page = 4096;
  constexpr std::size_t share = std::size_t{8} << 20;  // four huge pages, so that few are shared
  const std::span<char> bytes = fresh.bytes();
  const threads limit = limit_of(count);
  if (limit.count() == 1) return;
  without_gil(bytes.size(), [&] {
    parallel::for_ranges(limit, bytes.size(), share, [&](std::size_t at, std::size_t end) {
      for (; at < end; at += page) bytes[at] = 0;
    });
  });
}

}  // namespace

void without_gil(std::size_t elements, detail::function_ref<void()> work) {
  if (elements < least_work_without_gil) return work();
  PyThreadState* const state = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  take_gil(state);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace upsweep::python

NB_MODULE(_core, core) {
  using namespace upsweep::python;
  array::import_numpy();
  nb::set_leak_warnings(false);  // a daemon thread's objects are never freed
  core.attr("version") = UPSWEEP_PYTHON_VERSION;
  core.def("addressable", [](const array& x) { return x.addressable(); });
  core.def("same_or_apart",
           [](const array& x, const array& y) { return x.apart_from(y) || x.same_view(y); });
  core.def("fault_in", fault_in);
  bind_scan(core);
  bind_segments(core);
  bind_algorithms(core);
  bind_fenwick(core);
}
