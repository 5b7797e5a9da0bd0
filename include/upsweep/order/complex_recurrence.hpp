// The order of y[i] = a[i] * y[i-1] + b[i] in complex float and double. docs/recurrences.md
// explains it.
//
// As in a filter, every output comes from the plain loop over a run of 256, and after the head the
// state that enters a run is regrouped, in `double`. From the first coefficient that may amplify
// its error, the *handover*, every output is that of the plain loop from element 0.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>

#include <upsweep/order/filter_poles.hpp>

namespace upsweep::order::complex_recurrence {

using filter::norm_of;
using filter::product;
using filter::run_size;
using filter::size_of;
using wide = std::complex<double>;

/// Slices up to this long are the plain loop's, so a batch of them costs no more than that.
inline constexpr std::size_t head_size = 256 * run_size;

template <class T>
inline constexpr bool of_floats = std::same_as<T, std::complex<float>>;

/// Whether a coefficient is beyond the unit circle by more than its own rounding, or is NaN.
template <class T>
bool grows(const T& a) {
  return !(norm_of(a) <= 1 + (of_floats<T> ? 0x1p-22 : 0x1p-51));
}

/// What is gathered over a run, whatever state enters it.
struct run_totals {
  static constexpr double height = 0x1p500;

  wide offset = 0;         // where the run takes a state of 0
  wide response = height;  // and the largest state without b: it underflows no sooner than any
  wide reach = 0;          // the sums of the sizes of b's two parts

  void push(const wide& a, const wide& b) {
    offset = product(a, offset) + b;
    response = product(a, response);
    reach += wide(std::fabs(b.real()), std::fabs(b.imag()));
  }

  /// Where the inputs repeat, so do these totals' rounding errors, which must then die within some
  /// 16 runs to stay near the loop's. Floats have 29 bits to spare.
  template <class T>
  [[nodiscard]] bool forgets_errors() const {
    return of_floats<T> || norm_of(response) <= height * height * (1 - 0x1p-3);
  }

  /// Moves `y` over the run. Returns false, and does nothing, if only the loop can: it may
  /// overflow, or keep a small term that an exact cancellation here has swallowed.
  template <class T>
  bool skip(wide& y) const {
    constexpr double moderate = of_floats<T> ? 0x1p100 : height;
    if (std::isnan(y.real()) && std::isnan(y.imag())) return true;
    if (!forgets_errors<T>() || !(size_of(y) + size_of(reach) <= moderate)) return false;
    const wide next = times(1 / height, product(response, y)) + offset;
    if (next == wide(0) && offset != wide(0)) return false;
    y = next;
    return true;
  }
};

/// The recurrence, one element at a time: the reference for every back end.
template <class T>
class accumulator {
 public:
  explicit accumulator(T initial = 0) : loop_(initial) {}

  /// Takes the next input, and returns its output.
  T push(T a, T b) {
    loop_ = times(a, loop_) + b;
    regrouped_ = times(a, regrouped_) + b;
    handed_over_ = handed_over_ || grows(a);
    const T output = handed_over_ || position_ < head_size ? loop_ : regrouped_;
    run_.push(a, b);
    if (++position_ % run_size != 0) return output;

    // A first run that hardly decays is taken as a sign of the rest.
    if (position_ == run_size && !run_.forgets_errors<T>()) handed_over_ = true;
    if (position_ <= head_size) {
      between_ = loop_;
    } else if (!run_.skip<T>(between_)) {
      between_ = regrouped_;
    }
    regrouped_ = static_cast<T>(between_);
    run_ = {};
    return output;
  }

 private:
  T loop_;
  T regrouped_ = 0;
  wide between_ = 0;
  run_totals run_;
  std::size_t position_ = 0;
  bool handed_over_ = false;
};

}  // namespace upsweep::order::complex_recurrence
