// Many short slices, for the exact operators.
#include "simd/targets.hpp"

#include "scan/segments/batch.hpp"

#include "simd/each_target.hpp"

#include "scan/segments/batch-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Op, class T>
concept has_plain_form = vectorises<Op, T> && std::floating_point<T> && requires {
  typename vector_form<Op, T>::plain_floats;
};

template <class Op, class T>
using plain_form = in_vectors<typename vector_form<Op, T>::plain_floats, T>;

/// Whether the value, if there is one, is neither NaN nor -0.0.
template <class T>
HWY_INLINE bool is_plain(const T* value) {
  return value == nullptr || !(std::isnan(*value) || (*value == 0 && std::signbit(*value)));
}

/// True only if all `n` values are plain. It takes two steps a vector: NaN shows in their sum, and
/// -0.0 has the least high word of all.
template <class T>
HWY_INLINE bool are_plain(const T* x, std::size_t n) {
  using D = hn::CappedTag<T, 32 / sizeof(T)>;
  using words = hn::Repartition<std::int32_t, D>;
  constexpr std::size_t width = hn::MaxLanes(D());
  if (n < 2 * width) {
    while (n > 0 && is_plain(x + n - 1)) --n;
    return n == 0;
  }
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

  static constexpr T identity = operator_traits<Op, T>::identity();

  template <class Form>
  class slice_scan {
   public:
    HWY_INLINE explicit slice_scan(const T* init)
        : init_(init != nullptr ? *init : identity), start_(Form::all(init_)) {}

    HWY_INLINE void vectors(const T* in, T* out, std::size_t n) const {
      auto run = start_;
      std::size_t i = 0;
      if constexpr (Form::width == 1) {
        do out[i] = run = Op{}(run, in[i]);
        while (++i < n);
      } else {
        // Each output is the one a vector earlier, combined with the window of inputs since then.
        typename Form::window window(Form::all(identity));
        do {
          prefetch_ahead(in + i);
          run = Form::combine(run, window.push(Form::load(in + i)));
          Form::store(run, out + i);
        } while ((i += Form::width) < n);
      }
    }

    HWY_INLINE void exactly(const T* in, T* out, std::size_t n) const {
      std::size_t i = n / Form::width * Form::width;
      if (i > 0) vectors(in, out, i);
      for (T total = i > 0 ? out[i - 1] : init_; i < n; ++i) out[i] = total = Op{}(total, in[i]);
    }

    template <class Group>
    HWY_INLINE void lanes(Group& rows, std::size_t length) const {
      auto run = start_;
      for (std::size_t j = 0; j + Group::side <= length; j += Group::side) {
        auto values = rows.load(j);
#pragma GCC unroll 4
        for (auto& column : values.column) column = run = Form::combine(run, column);
        rows.store(j, values);
      }
      rows.finish([&](auto column, std::size_t)
                      HWY_ATTR { return run = Form::combine(run, column); });
    }

   private:
    T init_;
    typename Form::V start_;
  };

  static HWY_FLATTEN std::size_t run(const detail::slice_run& slices,
                                     const detail::batch<T>& work) {
    if constexpr (has_plain_form<Op, T>) {
      if (is_plain(work.init) && are_plain(work.in, work.most)) {
        return scan_batch<slice_scan, plain_form<Op, T>>(slices, work, work.most);
      }
    }
    return scan_batch<slice_scan, form_for<Op, T>>(slices, work, work.most);
  }

  template <class Form, class Scalar>
  static HWY_INLINE bool scan_rows(const detail::row_batch<T>& rows, Scalar op) {
    if (scan_tiny_rows<Form, true>(rows, op, identity)) return true;
    return rows.length > 1 && scan_in_lanes<slice_scan, Form>(rows);
  }

  static HWY_FLATTEN bool run_rows(const detail::row_batch<T>& given) {
    if (scan_packed<Op>(given)) return true;
    if constexpr (has_plain_form<Op, T>) {
      return is_plain(given.init) &&
             all_inputs(given,
                        [](const T* x, std::size_t n) HWY_ATTR { return are_plain(x, n); }) &&
             scan_rows<plain_form<Op, T>>(given, [](T a, T b) HWY_ATTR {
               return std::same_as<Op, minimum> ? std::min(a, b) : std::max(a, b);
             });
    } else if constexpr (vectorises<Op, T>) {
      return scan_rows<form_for<Op, T>>(given, Op{});
    } else {
      return scan_in_turn<0, true>(given, Op{}, identity);
    }
  }

  static constexpr detail::batch_kernels<T> table{run, run_rows, packed_length<Op, T>};
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail {

template <class Op, class T>
const batch_kernels<T>* exact_batch_kernels() {
  using namespace simd;
  using Order = order::any<T, Op>;
  if constexpr (has_kernel<Op, T> && exact_on<Op, T>) {
    return UPSWEEP_DISPATCH(exact_batch<Order>::table);
  }
  return nullptr;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T) template const batch_kernels<T>* exact_batch_kernels<Op, T>();
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)

}  // namespace upsweep::detail
#endif
