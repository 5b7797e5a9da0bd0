// Many short slices, for the exact operators.
#include "simd/targets.hpp"

#include "scan/segments/batch.hpp"

#include "simd/each_target.hpp"

#include "scan/segments/batch-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Order>
struct exact_batch {
  using T = typename Order::value_type;
  using Op = decltype(Order::op);

  template <class Form>
  class slice_scan {
   public:
    HWY_INLINE explicit slice_scan(const T* init)
        : init_(init != nullptr ? *init : operator_traits<Op, T>::identity()),
          start_(Form::all(init_)) {}

    HWY_INLINE void vectors(const T* in, T* out, std::size_t n) const {
      prefetch_ahead(in);
      auto run = Form::combine(start_, Form::prefixes(in));
      Form::store(run, out);
      if (n == Form::width) return;
      run = Form::last(run);
      for (std::size_t i = Form::width;;) {
        if (Form::width > 1) prefetch_ahead(in + i);
        const auto prefixes = Form::prefixes(in + i);
        Form::store(Form::combine(run, prefixes), out + i);
        if ((i += Form::width) == n) break;
        run = Form::combine(run, Form::last(prefixes));
      }
    }

    HWY_INLINE void exactly(const T* in, T* out, std::size_t n) const {
      std::size_t i = n / Form::width * Form::width;
      if (i > 0) vectors(in, out, i);
      for (T total = i > 0 ? out[i - 1] : init_; i < n; ++i) out[i] = total = Op{}(total, in[i]);
    }

   private:
    T init_;
    typename Form::V start_;
  };

  static std::size_t run(const detail::slice_run& slices, const detail::batch<T>& work) {
    return scan_batch<slice_scan, form_for<Op, T>>(slices, work);
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail {

template <class Op, class T>
batch_kernel<T> exact_batch_kernel() {
  using namespace simd;
  using Order = order::any<T, Op>;
  if constexpr (has_kernel<Op, T> && exact_on<Op, T>) {
    return UPSWEEP_DISPATCH(exact_batch<Order>::run);
  }
  return nullptr;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T) template batch_kernel<T> exact_batch_kernel<Op, T>();
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)

}  // namespace upsweep::detail
#endif
