// A Fenwick tree that Python's threads and signal handlers may share.
//
// A batch runs a slice at a time, and between slices its thread holds no lock and answers signals.
// It is atomic all the same: whoever wants the tree meanwhile first helps to finish it. One that
// stops or fails leaves a copy of the tree or a record of its changes, and whoever comes next first
// undoes it.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <exception>
#include <mutex>
#include <new>
#include <optional>
#include <shared_mutex>
#include <span>
#include <utility>
#include <vector>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/trees/fenwick_tree.hpp>

#include "python/module.hpp"

namespace upsweep::python {

/// Every slice holds the gate shared, and fork() takes it whole, so that a child inherits no tree
/// that is locked.
struct forks {
  static inline std::shared_mutex gate;
  static inline unsigned count = 0;

  static void watch() {
    pthread_atfork([] { gate.lock(); }, [] { gate.unlock(); },
                   [] {
                     new (&gate) std::shared_mutex;  // the old one may count other threads' waits
                     ++count;
                   });
  }
};

template <class T>
class shared_tree {
 public:
  using tree = fenwick_tree<T>;
  using slice_work = detail::function_ref<void(tree&, std::size_t first, std::size_t count)>;

  shared_tree(const array& values, std::optional<int> count) {
    const auto first = values.span<const T>();
    without_gil(first.size(), [&] { tree_ = tree(limit_of(count), first); });
  }

  /// Runs `work(tree)`, which is one query, or one change that is made whole or not at all.
  template <class Work>
  void use(const Work& work) {
    {
      const std::unique_lock lock(mutex_, std::try_to_lock);  // the GIL keeps os.fork() out
      if (lock && is_settled()) return work(tree_);
    }
    run(1, 1, [&](tree& self, std::size_t, std::size_t) { work(self); });
  }

  /// The same for a query, whose answer it returns.
  template <class Query>
  auto ask(const Query& query) {
    decltype(query(tree_)) answer{};
    use([&](tree& self) { answer = query(self); });
    return answer;
  }

  /// A batch of `size` queries, for which `work` uses up to `limit` threads.
  void ask_many(std::size_t size, threads limit, slice_work work) {
    batch(size, size > slice_size ? slice_size * limit.count() : slice_size, work);
  }

  /// A batch that changes the values at `indices`. A slice must be made whole or not at all.
  void change_many(std::span<const std::size_t> indices, slice_work work) {
    if (indices.size() <= unstopped_batch) return batch(indices.size(), unstopped_batch, work);
    run(indices.size(), slice_size, [&](tree& self, std::size_t first, std::size_t count) {
      if (first == 0 && self.size() <= std::min(largest_copy, copied_per_change * indices.size())) {
        old_tree_ = self;
      }
      if (old_tree_) return work(self, first, count);
      for (const std::size_t last = first + count; first < last; first += record_ahead) {
        const std::size_t part = std::min(record_ahead, last - first);
        record(indices.subspan(first, part));
        work(self, first, part);
      }
    });
  }

  void append_many(std::span<const T> values) {
    if (values.size() == 1) return use([&](tree& self) { self.append(values[0]); });
    run(values.size(), slice_size, [&](tree& self, std::size_t first, std::size_t count) {
      if (first == 0) old_size_ = self.size();
      for (const T value : values.subspan(first, count)) self.append(value);
    });
  }

 private:
  // At most some 50 ms, on a tree so large that every node misses the cache.
  static constexpr std::size_t slice_size = std::size_t{1} << 17;
  // Changes that end within half a second on any tree, and so need no way back.
  static constexpr std::size_t unstopped_batch = 8 * slice_size;
  // Recording a value takes longer than copying this many. The copy cannot be stopped.
  static constexpr std::size_t copied_per_change = 8;
  static constexpr std::size_t largest_copy = std::size_t{1} << 25;
  // Few enough that the values which are read for the record are still in cache for the change.
  static constexpr std::size_t record_ahead = 256;
  static constexpr std::chrono::milliseconds wait_between_looks{20};

  struct job {
    std::size_t size;
    std::size_t slice;
    slice_work work;
    std::size_t done = 0;
    bool over = false;
    std::atomic<bool> stopped = false;
    std::exception_ptr failure = nullptr;
  };

  void batch(std::size_t size, std::size_t slice, slice_work work) {
    if (size <= 1) return use([&](tree& self) { work(self, 0, size); });
    run(size, slice, work);
  }

  /// Nobody waits for the GIL while holding the lock, or for the lock while holding the GIL.
  void run(std::size_t size, std::size_t slice, slice_work work) {
    job own{size, slice, work};
    without_gil(static_cast<std::size_t>(-1), [&] {
      try {
        while (!step_towards(own)) parallel::interruption_point();
      } catch (...) {
        own.stopped = true;
        const std::shared_lock gate(forks::gate);
        const std::lock_guard lock(mutex_);
        if (running_ == &own) running_ = nullptr;
        throw;
      }
    });
    if (own.failure) std::rethrow_exception(own.failure);
  }

  /// Does a slice of `own`, or of what must come before it. Returns whether `own` is over.
  bool step_towards(job& own) {
    const std::shared_lock gate(forks::gate);
    const std::unique_lock lock(mutex_, wait_between_looks);
    if (!lock) return false;
    if (own.over) return true;
    // A child of fork may lack the thread that the job belongs to.
    if (std::exchange(forks_seen_, forks::count) != forks::count) running_ = nullptr;
    if (running_ != nullptr && running_->stopped) running_ = nullptr;
    if (is_settled()) {
      own.done = 0;
      running_ = &own;
    }
    parallel::run_watched({}, [this] { running_ != nullptr ? advance(*running_) : undo_slice(); });
    return own.over;
  }

  void advance(job& next) {
    try {
      const std::size_t count = std::min(next.slice, next.size - next.done);
      next.work(tree_, next.done, count);
      if ((next.done += count) < next.size) return;
      forget();
    } catch (...) {
      next.failure = std::current_exception();
    }
    next.over = true;
    running_ = nullptr;
  }

  [[nodiscard]] bool is_settled() const {
    return running_ == nullptr && !old_size_ && !old_tree_ && !old_values_;
  }

  void record(std::span<const std::size_t> indices) {
    if (!old_values_) old_values_.emplace(tree_.size());
    auto& [recorded, values] = *old_values_;
    for (const std::size_t i : indices) {
      if (i < recorded.size() && recorded[i]) continue;
      values.emplace_back(i, tree_.get(i));
      recorded[i] = true;
    }
  }

  // A tree's sums depend on its values alone, so this restores every bit.
  void undo_slice() {
    if (old_size_) tree_.truncate(*old_size_);
    if (old_tree_) tree_ = std::move(*old_tree_);
    for (std::size_t k = 0; old_values_ && !old_values_->values.empty(); ++k) {
      if (k == slice_size) return;
      const auto [i, value] = old_values_->values.back();
      tree_.set(i, value);
      old_values_->values.pop_back();
    }
    forget();
  }

  void forget() {
    old_size_.reset();
    old_tree_.reset();
    old_values_.reset();
  }

  /// What each value that a batch has changed was before it.
  struct originals {
    explicit originals(std::size_t size) : recorded(size) {}
    std::vector<bool> recorded;
    std::deque<std::pair<std::size_t, T>> values;
  };

  std::timed_mutex mutex_;
  tree tree_;
  job* running_ = nullptr;
  unsigned forks_seen_ = 0;
  std::optional<std::size_t> old_size_;
  std::optional<tree> old_tree_;
  std::optional<originals> old_values_;
};

}  // namespace upsweep::python
