// A kernel for each operator of the catalogue and each number that it takes. Those that compute in
// one type share their code, which keeps this file quick to compile.
#include "python/kernels.hpp"

#include <upsweep/detail/scan/segments/runner.hpp>
#include <upsweep/scan/axis.hpp>

namespace upsweep::python {

/// NumPy's bool, in which any byte but 0 is true. Pillow's masks hold 255.
struct truth {
  std::uint8_t byte;
  operator bool() const { return byte != 0; }
};

}  // namespace upsweep::python

template <>
struct upsweep::element_traits<upsweep::python::truth> {
  using compute_type = bool;
};

namespace upsweep::python {
namespace {

using detail::output_t;
using detail::partial_t;
using detail::slice_of;

/// Stands for a T* to the compiled kernels, which convert the elements of any array themselves.
template <class T>
struct any_pointer {
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;

  any_array first;

  [[nodiscard]] any_array array() const { return first; }
  T& operator*() const;  // only for its type
  any_pointer operator+(std::ptrdiff_t n) const {
    return {{first.address(n), first.type, first.step}};
  }
  friend any_pointer slice_of(any_pointer p, std::ptrdiff_t offset, std::ptrdiff_t step) {
    return {{p.first.address(offset), p.first.type, step}};
  }
};

/// The scans with partials of T, between pointers or any_pointers.
template <class T, class Op, class From, class To>
struct scans {
  using backend = detail::backend_for<T, Op>;

  template <class Pointer>
  static Pointer start(any_array of) {
    if constexpr (std::is_pointer_v<Pointer>) {
      return static_cast<Pointer>(of.data);
    } else {
      // The library stores no bools, but these are 0 or 1.
      const bool as_bytes = std::same_as<Pointer, To> && of.type == detail::element_of<bool>;
      return {{of.data, as_bytes ? detail::element_of<std::uint8_t> : of.type}};
    }
  }

  // All three use one type of iterator, so that they share the code for a long run.
  template <class Pointer>
  static auto iterator(any_array of) {
    return slice_of(start<Pointer>(of), 0, of.step);
  }

  static void line(threads limit, any_array x, any_array y, std::size_t n) {
    auto state = backend::start(Op{}, nullptr);
    backend::scan(limit, state, iterator<From>(x), iterator<To>(y), n, false);
  }

  static void slices(threads limit, any_array x, any_array y, const detail::slice_set& set) {
    const Op op{};
    const detail::axis_scan<T, Op, From, To> scan{
        start<From>(x), start<To>(y), x.data == y.data, set, op, nullptr, false};
    scan.run(limit);
  }

  static void segments(threads limit, any_array x, any_array y, const detail::segment_table& table,
                       const void* identity) {
    auto in = iterator<From>(x);
    auto out = iterator<To>(y);
    T first{};
    const T* init = nullptr;
    if constexpr (detail::integer<T> && !std::is_pointer_v<To>) {
      if (identity != nullptr) {  // that of a narrower type may not be that of T
        any_array(identity, y.type).load(0, 1, &first);
        init = &first;
      }
    }
    const Op op{};
    const detail::segment_runner<T, Op, decltype(in), decltype(out), false> run{
        table, in, out, op, init, identity != nullptr};
    run(limit);
  }

  static void give_to(kernel& made) {
    made.scan_line = line;
    made.scan_slices = slices;
    if constexpr (sizeof(detail::part_t<std::iter_value_t<From>>) <= 8)
      made.scan_segments = segments;
  }
};

/// The library has all of Op on T, the conversions from E and any lift included.
template <class Op, class E, class T>
concept needs_no_types = detail::compiled_on<Op, T> && !detail::lowers<Op, T> &&
                         (!detail::lifts<Op, E> || detail::lift_is_compiled<Op, E>);

template <class Op, class T>
void use_compiled(kernel& made) {
  using Wide = std::conditional_t<detail::integer<T>, detail::compute_t<Op, T>, T>;
  scans<Wide, Op, any_pointer<const Wide>, any_pointer<Wide>>::give_to(made);
}

/// Op on bools is "and" or "or", and so their minimum or their maximum.
template <class Op>
concept idempotent = requires {
  typename std::enable_if_t<Op{}(true, true) && !Op{}(false, false)>;
};

/// Gives `made` the code for Op from E to Out.
template <class Op, class E, class Out>
void choose_code(kernel& made) {
  using Partial = partial_t<Op, E>;
  constexpr bool plain = !detail::lifts<Op, E> && !detail::lowers<Op, Partial>;
  using T = detail::calculation_t<E, Out, Op>;
  if constexpr (plain && detail::adaptor<Op>) {
    choose_code<canonical_t<Op, Partial>, E, Out>(made);
  } else if constexpr (plain && std::same_as<Out, bool> && idempotent<Op>) {
    use_compiled<std::conditional_t<Op{}(false, true), maximum, minimum>, std::uint8_t>(made);
  } else if constexpr (needs_no_types<Op, E, T>) {
    use_compiled<Op, T>(made);
  } else {
    using In = std::conditional_t<std::same_as<E, bool>, truth, E>;
    scans<T, Op, const In*, Out*>::give_to(made);
  }
}

template <class Op, class E, class Out, class T = partial_t<Op, E>>
kernel kernel_of() {
  using detail::element_of;
  const auto none = detail::lower<Out, Op>(traits_of<Op, T>::identity());
  kernel made{element_of<E>,
              element_of<Out>,
              element_of<detail::total_t<E, Op>>,
              {reinterpret_cast<const char*>(&none), sizeof none},
              detail::lifts<Op, E>,
              detail::locates<Op, T>,
              detail::costly<Op, T> || sizeof(detail::part_t<E>) > 8};
  choose_code<Op, E, Out>(made);
  return made;
}

/// Totals that grow may be widened as they are read. The package converts any other input first.
template <class Op, class E>
[[gnu::cold]] void add_kernels(std::vector<kernel>& all) {
  if constexpr (detail::element_of<E>.kind != 'V' && detail::defined_on<Op, E>) {
    using Out = output_t<Op, E>;
    if constexpr (detail::catalogued<Out>) all.push_back(kernel_of<Op, E, Out>());
    if constexpr (detail::grows<Op, partial_t<Op, E>> && sizeof(E) < 8) {
      if constexpr (std::integral<Out>) {
        all.push_back(kernel_of<Op, E, std::int64_t>());
        all.push_back(kernel_of<Op, E, std::uint64_t>());
      } else if constexpr (std::same_as<Out, float>) {
        all.push_back(kernel_of<Op, E, double>());
      }
    }
  }
}

}  // namespace

const std::vector<operator_kernels>& all_kernels() {
  // Never destroyed, since a daemon thread may be in a call as the process exits.
  static const auto* const all = [] {
    auto* made = new std::vector<operator_kernels>;
    detail::for_each_operator([made]<class Op>(Op, detail::operator_names names) {
      operator_kernels& entry = made->emplace_back();
      entry.names = names;
      detail::for_each_element(
          [&entry]<class E>(E) { add_kernels<Op, E>(entry.kernels[detail::element_of<E>.index]); });
    });
    return made;
  }();
  return *all;
}

}  // namespace upsweep::python
