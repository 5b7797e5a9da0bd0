// Many short slices, for the exact operators.
#include "simd/targets.hpp"

#include "scan/segments/batch.hpp"

#include "simd/each_target.hpp"

#include "scan/segments/batch-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Whether `value` is neither NaN nor -0.0.
template <class T>
HWY_INLINE bool is_plain(T value) {
  return !std::isnan(value) && !(value == 0 && std::signbit(value));
}

/// True only if all `n` values are plain. It takes two steps a vector: NaN shows in their sum, and
/// -0.0 has the least high word of all.
template <class T>
HWY_INLINE bool are_plain(const T* x, std::size_t n) {
  using D = hn::CappedTag<T, 32 / sizeof(T)>;
  using words = hn::Repartition<std::int32_t, D>;
  constexpr std::size_t width = hn::MaxLanes(D());
  if (n < 2 * width) return std::all_of(x, x + n, is_plain<T>);
  auto sum = hn::Zero(D());
  auto least = hn::Zero(words());
  const auto take = [&](const T* at) HWY_ATTR {
    const auto a = hn::LoadU(D(), at), b = hn::LoadU(D(), at + width);
    sum = hn::Add(sum, hn::Add(a, b));
    least = hn::Min(least, hn::Min(hn::BitCast(words(), a), hn::BitCast(words(), b)));
  };
  for (std::size_t i = 0; i + 2 * width < n; i += 2 * width) take(x + i);
  take(x + n - 2 * width);
  const auto lowest = hn::VecFromMask(words(), hn::Eq(least, hn::Set(words(), INT32_MIN)));
  const hn::RebindToSigned<D> whole;
  return hn::AllFalse(D(), hn::IsNaN(sum)) &&
         hn::AllFalse(whole, hn::Lt(hn::BitCast(whole, lowest), hn::Zero(whole)));
}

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

    HWY_INLINE void lanes(const row_group<Form>& rows) const {
      auto run = start_;
      for (std::size_t j = 0; j + 2 <= rows.length; j += 2) {
        rows.prefetch(j);
        const auto [first, second] = rows.load(j);
        const auto before = Form::combine(run, first);
        rows.store(j, before, run = Form::combine(before, second));
      }
      if (const std::size_t j = rows.length - 2; j % 2 != 0) {
        rows.store(j, run, Form::combine(run, rows.load(j).right));
      }
    }

   private:
    T init_;
    typename Form::V start_;
  };

  static HWY_FLATTEN std::size_t run(const detail::slice_run& slices,
                                     const detail::batch<T>& work) {
    if constexpr (vectorises<Op, T> && std::floating_point<T> &&
                  requires { typename vector_form<Op, T>::plain_floats; }) {
      using plain = typename vector_form<Op, T>::plain_floats;
      const bool plain_init = work.init == nullptr || is_plain(*work.init);
      if (plain_init && are_plain(work.in, work.most)) {
        return scan_batch<slice_scan, in_vectors<plain, T>>(slices, work, work.most);
      }
    }
    return scan_batch<slice_scan, form_for<Op, T>>(slices, work, work.most);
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
