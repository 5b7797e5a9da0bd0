// The up-sweep of one recurrence on arrays of any stride, with a run in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

template <class T>
struct run_kernels {
  /// The totals of a vector of runs. With each of their rows it calls `beside()`.
  template <class Beside>
  struct totalling_steps {
    static constexpr bool writes = false;

    Beside& beside;
    vector_totals<tag<T>> totals;

    HWY_INLINE void push(vector<T> a, vector<T> b) {
      totals.push(a, b);
      beside();
    }
  };

  /// Calls `take(run, totals)` for the runs [first, last) of a slice, while it returns true. There
  /// must be a whole vector of runs before `last`.
  template <class Beside, class Take>
  static HWY_INLINE bool total(const panel_rows<T>& slice, std::size_t first, std::size_t last,
                               Beside beside, const Take& take) {
    const panel_rows<T> runs = slice.as_runs(lanes<T>);
    for (std::size_t run = first; run < last;) {
      const std::size_t start = std::min(run, last - lanes<T>);  // the last vector may overlap
      totalling_steps<Beside> steps{beside, {}};
      steps.totals.reset();
      slice_lanes<tag<T>, spacing::apart>{}.walk(runs.moved(distances{}.after(start, runs.across)),
                                                 steps);
      totals_table<T, lanes<T>> found;
      steps.totals.store(found, 0);
      for (std::size_t j = run - start; j < lanes<T>; ++j, ++run) {
        if (!take(run, {found.offset[j], found.response[j], {found.growth[j], found.peak[j]}}))
          return false;
      }
    }
    return true;
  }

  [[gnu::flatten]] static void total_tile(const panel_rows<T>& slice, std::size_t first,
                                          tile_maps<T>& tile) {
    // The hardware cannot follow several runs through one page, so fetch the next vector's.
    const distances pace = distances{}.after(lanes<T> * sizeof(T), slice.step);
    auto fetch = [slice, pace,
                  at = distances{}.after((first / lanes<T> + 1) * run_size, pace)]() mutable {
      simd::prefetch_ahead(slice.a, at.in[of_a]);
      simd::prefetch_ahead(slice.b, at.in[of_b]);
      simd::prefetch_ahead(slice.y, at.out);
      at = at.after(1, pace);
    };
    total(slice, first, first + tile.runs, fetch,
          [&](std::size_t run, const rule::run_totals<T>& totals) {
            tile.totals.set(run - first, totals);
            return true;
          });
  }

  /// The head's steps wait for one another and leave the processor idle. So a few go with each row
  /// of the totals, which then cost almost nothing.
  [[gnu::flatten]] static bool enter_runs(const panel_rows<T>& slice, T initial, T* head,
                                          std::ptrdiff_t head_step, T* starts) {
    constexpr std::ptrdiff_t head_size = rule::head_size;
    const std::size_t runs = slice.count / run_size;
    const auto rows = static_cast<std::ptrdiff_t>((runs + lanes<T> - 1) / lanes<T> * run_size);
    const std::ptrdiff_t each = (head_size + rows - 1) / rows;
    auto advance_head = [=, y = initial, i = std::ptrdiff_t{0}]() mutable {
      for (const std::ptrdiff_t end = std::min(i + each, std::ptrdiff_t{head_size}); i < end; ++i) {
        y = rule::step(slice.a[i * slice.step.in[of_a]], y, slice.b[i * slice.step.in[of_b]]);
        head[i * head_step] = y;
      }
    };
    rule::run_chain<T> chain(initial);
    const auto enter = [&](std::size_t run, const rule::run_totals<T>& totals) {
      if (totals.watched.call_for_handover(chain.entering())) return false;
      starts[run] = chain.entering().narrow();
      chain.skip(totals.to_map());
      return true;
    };
    if (!total(slice, 0, runs, advance_head, enter)) return false;
    starts[runs] = chain.entering().narrow();
    return runs * run_size == slice.count ||
           !gauges_from(slice, runs * run_size).call_for_handover(chain.entering());
  }

  /// Those of the last run, which is not whole. Coefficients up to one leave a growth of one alone.
  static HWY_INLINE rule::gauges<T> gauges_from(const panel_rows<T>& slice, std::size_t first) {
    rule::gauges<T> watched;
    for (std::size_t i = first; i < slice.count; ++i) {
      const T a = slice.a[static_cast<std::ptrdiff_t>(i) * slice.step.in[of_a]];
      if (HWY_UNLIKELY(watched.growth > 1 || std::fabs(a) > 1)) {
        watched.push(rule::affine_row<T>{a, 0});
      }
    }
    return watched;
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
