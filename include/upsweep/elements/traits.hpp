// How a type is stored, and how it is computed.
#pragma once

#include <upsweep/detail/numbers.hpp>

namespace upsweep {

/// Specialise this for a type that is only stored. Each element is cast to `compute_type` as it is
/// read, and each output is cast back once.
template <class T>
struct element_traits {
  using compute_type = T;
};

namespace detail {

template <class T>
using widened_t = typename element_traits<T>::compute_type;

template <class T>
concept stored_narrow = !std::same_as<widened_t<T>, T>;

}  // namespace detail
}  // namespace upsweep
