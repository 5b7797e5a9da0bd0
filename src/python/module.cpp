#include "python/module.hpp"

#include <nanobind/stl/string_view.h>
#include <pthread.h>
#include <unistd.h>

#include <exception>
#include <thread>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/parallel/team.hpp>

namespace upsweep::python {
namespace {

// Less work than this takes a few microseconds, and getting the GIL back can take milliseconds.
constexpr std::size_t least_work_without_gil = 1024;

// The only one that runs signal handlers. Read and written under the GIL.
std::thread::id main_thread;

void find_main_thread() {
  // Python runs a pending call on the main thread, and in a child that is the one that forked.
  Py_AddPendingCall(
      [](void*) {
        main_thread = std::this_thread::get_id();
        return 0;
      },
      nullptr);
  pthread_atfork(nullptr, nullptr, [] { main_thread = std::this_thread::get_id(); });
}

void take_gil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // At exit, Python before 3.14 ends a daemon thread by unwinding it from here, which would
    // abort the process in nanobind's frames. Later versions park the thread, as this does.
    for (;;) pause();
  }
}

}  // namespace

void without_gil(std::size_t elements, detail::function_ref<void()> work, bool stoppable) {
  if (elements < least_work_without_gil) return work();
  const bool watches = stoppable && std::this_thread::get_id() == main_thread;
  PyThreadState* const state = PyEval_SaveThread();
  const auto handler_raised = [state] {
    take_gil(state);
    const bool raised = PyErr_CheckSignals() != 0;
    PyEval_SaveThread();
    return raised;
  };
  bool finished = true;
  std::exception_ptr failure;
  try {
    finished =
        parallel::run_watched(watches ? handler_raised : detail::function_ref<bool()>(), work);
  } catch (...) {
    failure = std::current_exception();
  }
  take_gil(state);
  if (!finished) throw nb::python_error();
  if (failure) std::rethrow_exception(failure);
}

void fault_in(const array& fresh, threads limit) {
  constexpr std::size_t page = 4096;
  constexpr std::size_t share = std::size_t{8} << 20;  // four huge pages, so that few are shared
  const std::span<char> bytes = fresh.bytes();
  if (bytes.size() < least_fresh_bytes || limit.count() == 1) return;
  // A core seems to get back first the pages that it has freed. On two cores of a virtual
  // machine the caller alone cleared 80 MB in 5 ms, and both in anything from 4 to 28.
  const threads team = limit.count() < 4 ? threads(1) : limit;
  without_gil(bytes.size(), [&] {
    parallel::for_ranges(team, bytes.size(), share, [&](std::size_t at, std::size_t end) {
      for (; at < end; at += page) bytes[at] = 0;
    });
  });
}

}  // namespace upsweep::python

NB_MODULE(_core, core) {
  using namespace upsweep::python;
  array::import_numpy();
  find_main_thread();
  nb::set_leak_warnings(false);  // a daemon thread's objects are never freed
  core.attr("version") = UPSWEEP_PYTHON_VERSION;
  core.def("element_name", [](const array& x) {
    const auto type = x.type();
    return type ? type->name() : "";
  });
  core.def("addressable", [](const array& x) { return x.addressable(); });
  core.def("same_or_apart",
           [](const array& x, const array& y) { return x.apart_from(y) || x.same_as(y); });
  core.def("fault_in",
           [](const array& fresh, std::optional<int> count) { fault_in(fresh, limit_of(count)); });
  bind_operators(core);
  bind_scan(core);
  bind_segments(core);
  bind_algorithms(core);
  bind_filters(core);
  bind_fenwick(core);
  bind_tables(core);
  bind_tensors(core);
}
