// The up-sweep and the spine of one short recurrence, with a run in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

template <class T>
struct run_kernels {
  /// The totals of a vector of runs, and with each of their rows a few steps of the head. Those
  /// wait for one another and leave the processor idle, so the totals cost nothing beside them.
  struct totals_beside_head {
    static constexpr bool writes = false;

    vector_totals<tag<T>> totals;
    const T* a;
    const T* b;
    T* head;
    distances step;
    std::size_t each;  // of the head's steps
    T y;
    std::ptrdiff_t done = 0;

    HWY_INLINE void push(vector<T> factors, vector<T> terms) {
      totals.push(factors, terms);
      const auto end = static_cast<std::ptrdiff_t>(std::min(done + each, rule::head_size));
      for (; done < end; ++done) {
        y = rule::step(a[done * step.in[of_a]], y, b[done * step.in[of_b]]);
        head[done * step.out] = y;
      }
    }
  };

  [[gnu::flatten]] static bool enter_runs(const panel_rows<T>& slice, T initial, T* head,
                                          std::ptrdiff_t head_step, T* starts) {
    const std::size_t runs = slice.count / run_size;
    const std::size_t rows = (runs + lanes<T> - 1) / lanes<T> * run_size;
    const panel_rows<T> by_runs{
        slice.a,  slice.b, slice.y, slice.step, distances{}.after(run_size, slice.step),
        run_size, lanes<T>};
    totals_beside_head steps{{},
                             slice.a,
                             slice.b,
                             head,
                             {head_step, slice.step.in},
                             (rule::head_size + rows - 1) / rows,
                             initial};
    rule::run_chain<T> chain(initial);
    for (std::size_t run = 0; run < runs;) {
      const std::size_t first = std::min(run, runs - lanes<T>);  // the last vector may overlap
      steps.totals.reset();
      slice_lanes<tag<T>, spacing::apart>{}.walk(
          by_runs.moved(distances{}.after(first, by_runs.across)), steps);
      totals_table<T, lanes<T>> table;
      steps.totals.store(table, 0);
      for (; run < first + lanes<T>; ++run) {
        const std::size_t j = run - first;
        const rule::run_totals<T> totals{
            table.offset[j], table.response[j], {table.growth[j], table.peak[j]}};
        if (totals.watched.call_for_handover(chain.entering())) return false;
        starts[run] = chain.entering().narrow();
        chain.skip(totals.to_map());
      }
    }
    starts[runs] = chain.entering().narrow();
    return runs * run_size == slice.count ||
           !gauges_from(slice, runs * run_size).call_for_handover(chain.entering());
  }

  /// Those of the last run, which is not whole. Coefficients up to one leave a growth of one alone.
  static HWY_INLINE rule::gauges<T> gauges_from(const panel_rows<T>& slice, std::size_t first) {
    rule::gauges<T> watched;
    for (auto i = static_cast<std::ptrdiff_t>(first); i < static_cast<std::ptrdiff_t>(slice.count);
         ++i) {
      const T a = slice.a[i * slice.step.in[of_a]];
      if (HWY_UNLIKELY(watched.growth > 1 || std::fabs(a) > 1))
        watched.push(rule::affine_row<T>{a, 0});
    }
    return watched;
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
