// The gradient of a recurrence is a recurrence in the other direction: reverse-mode differentiation
// of its loop. It runs on the same panels, and multiplies their outputs as they come.
#include "algorithms/recurrences/tensors.hpp"

#include <atomic>
#include <cmath>
#include <vector>

#include "algorithms/recurrences/panels.hpp"

namespace upsweep::detail::recurrence {

tensor tensor::flipped(std::size_t axis) const {
  tensor turned{elements, form};
  turned.elements.data = line_of(elements, 0, form.strides[axis]).address(form.shape[axis] - 1);
  turned.form.flip(axis);
  return turned;
}

tensor tensor::narrowed(std::size_t axis, std::size_t first, std::size_t count) const {
  short_list<std::size_t> shape = form.shape;
  shape[axis] = count;
  return {{line_of(elements, 0, form.strides[axis]).address(first), elements.type},
          {shape, form.strides}};
}

namespace {

template <class F>
auto in_compute_type(element_type stored, const F& f) {
  if (stored == element_of<std::complex<double>>) return f(std::complex<double>());
  if (stored == element_of<std::complex<float>>) return f(std::complex<float>());
  return stored == element_of<double> ? f(0.0) : f(0.0F);
}

/// One value of T for each slice of `out`, from a tensor of length 1 along the axis, or zeros.
template <class T>
class slice_values {
 public:
  slice_values(const tensor* given, const layout& out, std::size_t axis) {
    if (given == nullptr) return;
    if (given->form.span == 1) {
      given->elements.load(0, 1, values_.data());
      return;
    }
    const slice_set slices(static_cast<int>(axis), out, {&given->form});
    values_.resize(slices.count);
    for (std::size_t first = 0; first < slices.count; first += slices.width) {
      line_of(given->elements, slices.start(first).in[0], slices.across.in[0])
          .load(0, slices.width, &values_[first]);
    }
  }

  [[nodiscard]] entering_states<T> states() const {
    return {values_.data(), values_.size() > 1 ? 1 : 0};
  }

 private:
  std::vector<T> values_{T(0)};
};

template <class T>
T times_conjugate(const T& r, const T& y) {
  if constexpr (complex_number<T>) {
    return schoolbook_product(r, std::conj(y));
  } else {
    return r * y;
  }
}

/// to[i] = r[i] * conj(y[i]).
template <class T>
[[gnu::noinline]] void multiply(const T* __restrict r, const T* __restrict y, T* __restrict to,
                                std::size_t n) {
  constexpr std::size_t line = simd::cache_line / sizeof(T);  // a fixed count vectorises at -O2
  std::size_t i = 0;
  for (; i + line <= n; i += line) {
#pragma GCC unroll 16
    for (std::size_t k = 0; k < line; ++k) to[i + k] = times_conjugate(r[i + k], y[i + k]);
  }
  for (; i < n; ++i) to[i] = times_conjugate(r[i], y[i]);
}

/// The same for arrays of any steps, in a narrower type.
template <class T>
[[gnu::noinline]] void multiply_converted(const any_array& r, const any_array& y,
                                          const any_array& to, std::size_t n) {
  constexpr std::size_t strip = 512 / sizeof(T);
  scratch<T, strip> rooms[3];
  for (std::size_t first = 0; first < n; first += strip) {
    const std::size_t count = std::min(strip, n - first);
    multiply(source<T>{r}.read(first, count, rooms[0].values),
             source<T>{y}.read(first, count, rooms[1].values), rooms[2].values, count);
    to.store(first, count, rooms[2].values);
  }
}

/// The same for any arrays. `r` is of T, and `y` has the type of `to`, or T.
template <class T>
[[gnu::always_inline]] inline void multiply(const any_array& r, const any_array& y,
                                            const any_array& to, std::size_t n) {
  T* const out = to.as<T>();
  if (out == nullptr) return multiply_converted<T>(r, y, to, n);
  const T* const left = static_cast<const T*>(r.data);
  const T* const right = static_cast<const T*>(y.data);
  const auto count = static_cast<std::ptrdiff_t>(n);
  if (r.step == to.step && y.step == to.step && std::abs(to.step) == 1) {
    const std::ptrdiff_t lowest = to.step > 0 ? 0 : 1 - count;
    return multiply(left + lowest, right + lowest, out + lowest, n);
  }
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    out[i * to.step] = times_conjugate(left[i * r.step], right[i * y.step]);
  }
}

/// Turns blocks of the adjoint into the gradient of `a`. Its rows count from the end of the axis.
template <class T>
struct product_writer {
  any_array y;  // both from the first element of row 0
  any_array of_a;
  entering_states<T> initial;
  std::size_t length;
  std::ptrdiff_t step, across;
  std::atomic<bool>& finite;

  void write(const output_block<T>& block) {
    const bool ends = block.first + block.count == length;
    if (ends) write_last_row(block);
    std::size_t count = block.count - (ends ? 1 : 0), width = block.width;
    if (count == 0) return;

    // Lines run along whichever way is nearer in memory, and join where no gap is between them.
    std::ptrdiff_t along = step, between = across;
    std::ptrdiff_t own_along = block.step, own_between = block.across;
    if (width > 1 && (count < std::min(width, least_line) || std::abs(across) < std::abs(step))) {
      std::swap(count, width);
      std::swap(along, between);
      std::swap(own_along, own_between);
    }
    std::ptrdiff_t at = block.at, own = 0;
    const auto size = static_cast<std::ptrdiff_t>(count);
    if (along == own_along && between == own_between &&
        std::abs(between) == std::abs(along * size)) {
      if (between != along * size) at += own = between * static_cast<std::ptrdiff_t>(width - 1);
      count *= std::exchange(width, 1);
    }
    for (; width > 0; --width, at += between, own += own_between) {
      multiply<T>({block.values + own, own_along}, line_of(y, at + step, along),
                  line_of(of_a, at, along), count);
    }
  }

 private:
  static constexpr std::size_t least_line = 12;  // shorter ones cost more to start than to stride

  /// What is not finite stays so in every later row, so this one tells of them all.
  void write_last_row(const output_block<T>& block) {
    const auto rows = static_cast<std::ptrdiff_t>(block.count - 1);
    const T* const r = block.values + rows * block.step;
    multiply<T>({r, block.across}, {initial.from(block.slice).values, initial.across},
                line_of(of_a, block.at + rows * step, across), block.width);
    bool all = true;
    for (std::ptrdiff_t j = 0; j < static_cast<std::ptrdiff_t>(block.width); ++j) {
      all &= std::isfinite(std::real(r[j * block.across])) &&
             std::isfinite(std::imag(r[j * block.across]));
    }
    if (!all) finite.store(false, std::memory_order_relaxed);
  }
};

template <class T>
bool solve_adjoint_in(threads limit, const tensor& a, const tensor& of_y, const tensor& of_b,
                      std::size_t axis, const coefficient_gradient* also) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  const std::size_t length = of_b.form.shape[axis];
  const tensor out = of_b.flipped(axis);
  const slice_set whole(static_cast<int>(axis), out.form, {});

  std::optional<slice_values<T>> initial;
  std::optional<product_writer<T>> products;
  std::atomic<bool> finite = true;
  if (also != nullptr) {
    initial.emplace(also->initial, out.form, axis);
    const std::ptrdiff_t last = whole.step.out * (1 - static_cast<std::ptrdiff_t>(length));
    products.emplace(product_writer<T>{line_of(also->y, last, 1), line_of(also->of_a, last, 1),
                                       initial->states(), length, whole.step.out, whole.across.out,
                                       finite});
  }

  // Row 0 has no coefficient. It is the state from which the others start.
  const tensor last_of_y = of_y.narrowed(axis, length - 1, 1);
  const slice_values<T> start(&last_of_y, out.form, axis);
  for (std::size_t slice = 0; slice < whole.count; slice += whole.width) {
    const entering_states<T> row = start.states().from(slice);
    const std::ptrdiff_t at = whole.start(slice).out;
    scratch<T> room;
    for (std::size_t j = 0; j < whole.width; j += strip_length<T>) {
      const std::size_t count = std::min(strip_length<T>, whole.width - j);
      const T* const values = source<T>{{row.values, row.across}}.read(j, count, room.values);
      line_of(out.elements, at, whole.across.out).store(j, count, values);
    }
    if (products) products->write({row.values, 0, row.across, 1, whole.width, slice, 0, at});
  }

  if (length > 1) {
    const tensor factors = a.narrowed(axis, 1, length - 1).flipped(axis);
    const tensor terms = of_y.narrowed(axis, 0, length - 1).flipped(axis);
    const tensor rest = out.narrowed(axis, 1, length - 1);
    const slice_set slices(static_cast<int>(axis), rest.form, {&terms.form, &factors.form});
    const auto multiply_block = [&](output_block<T> block) {
      block.first += 1;
      block.at += whole.step.out;
      products->write(block);
    };
    axis_recurrence<T> task{factors.elements, terms.elements, rest.elements, false,
                            slices,           start.states()};
    if (products) task.after_block = multiply_block;
    solve_panels(limit, task);
  }
  return finite;
}

}  // namespace

void solve_tensors(threads limit, const tensor& a, const tensor& b, const tensor* initial,
                   const tensor& y, std::size_t axis) {
  in_compute_type(y.elements.type, [&]<class T>(T) {
    [[maybe_unused]] const arithmetic_scope<T> scope;
    const slice_set slices(static_cast<int>(axis), y.form, {&b.form, &a.form});
    const slice_values<T> start(initial, y.form, axis);
    solve_panels<T>(limit, {a.elements, b.elements, y.elements, false, slices, start.states()});
  });
}

bool solve_adjoint(threads limit, const tensor& a, const tensor& of_y, const tensor& of_b,
                   std::size_t axis, const coefficient_gradient* also) {
  return in_compute_type(of_b.elements.type, [&]<class T>(T) {
    return solve_adjoint_in<T>(limit, a, of_y, of_b, axis, also);
  });
}

}  // namespace upsweep::detail::recurrence
