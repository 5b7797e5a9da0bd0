// A combiner for each operator and type of the catalogues.
#include "simd/targets.hpp"

#include <upsweep/collectives/combiner.hpp>
#include <upsweep/detail/operators/scope.hpp>

#include "simd/each_target.hpp"

#include "simd/combine-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Pair>
void combine_pair(void* to, const void* left, const void* right, std::size_t count) {
  combine_arrays<typename Pair::first_type, typename Pair::second_type>(
      static_cast<std::byte*>(to), static_cast<const std::byte*>(left),
      static_cast<const std::byte*>(right), count);
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {
namespace {

template <class Op, class T>
void run_combine(const void*, void* to, const void* left, const void* right, std::size_t count) {
  using pair = std::pair<Op, T>;
  [[maybe_unused]] const detail::arithmetic_scope<T> mode;
  // The compiler may vectorise integers by itself. Other scalar loops are compiled only once.
  if constexpr (detail::integer<T> || HWY_NAMESPACE::combines_in_lanes<Op, T>) {
    UPSWEEP_DISPATCH(combine_pair<pair>)(to, left, right, count);
  } else {
    (HWY_CHOOSE_FALLBACK(combine_pair<pair>))(to, left, right, count);
  }
}

}  // namespace
}  // namespace upsweep::simd

namespace upsweep::detail {

template <class Op>
collectives::combiner::function combine_kernel(element_type type) {
  static constexpr auto kernels = map_elements([]<class T>(element<T>) {
    collectives::combiner::function kernel = nullptr;
    if constexpr (has_combine_kernel<Op, T>) {
      // Signed integers share a kernel with unsigned ones where the bits come out alike.
      kernel = simd::run_combine<Op, std::conditional_t<wraps<Op, T>, unsigned_of<sizeof(T)>, T>>;
    }
    return kernel;
  });
  return kernels[type.index];
}

#define UPSWEEP_COMBINES(Arg, Op, ...) \
  template collectives::combiner::function combine_kernel<Op>(element_type);
UPSWEEP_OPERATORS(UPSWEEP_COMBINES, )

}  // namespace upsweep::detail
#endif
