// Real and complex arithmetic on a row of a bundle, and on one number, under the same names.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::filters::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class R>
using full = hn::CappedTag<R, widest_row_bytes / 2 / sizeof(R)>;

template <class R>
inline constexpr std::size_t half = hn::MaxLanes(full<R>());

template <class T>
struct row {
  using R = part_t<T>;
  using stored = R;
  using V = hn::Vec<full<R>>;
  static constexpr std::ptrdiff_t pitch = 2 * half<R>;
  // Four chains of steps hide the latency of one, and their states fit 16 registers.
  static constexpr std::size_t sections_at_once = complex_number<T> ? 1 : 2;
  static constexpr std::size_t order_in_registers = 2;

  V first, second;

  // NOLINTNEXTLINE(modernize-use-equals-default): GCC cannot inline a defaulted one on AArch64
  HWY_INLINE row() {}
  HWY_INLINE row(V one, V other) : first(one), second(other) {}
  HWY_INLINE explicit row(const T& x)
      : first(hn::Set(full<R>(), std::real(x))),
        second(hn::Set(full<R>(), complex_number<T> ? std::imag(x) : std::real(x))) {}

  /// From a bundle of Part. One of floats has two such rows of doubles in each of its own.
  template <class Part>
  static HWY_INLINE row load(const Part* from) {
    const hn::Rebind<Part, full<R>> d;
    if constexpr (std::same_as<Part, R>) {
      return {hn::LoadU(d, from), hn::LoadU(d, from + half<Part>)};
    } else {
      return {hn::PromoteTo(full<R>(), hn::LoadU(d, from)),
              hn::PromoteTo(full<R>(), hn::LoadU(d, from + half<Part>))};
    }
  }

  HWY_INLINE void store(R* to, std::size_t apart = half<R>) const {
    hn::StoreU(first, full<R>(), to);
    hn::StoreU(second, full<R>(), to + apart);
  }

  [[nodiscard]] HWY_INLINE row sizes() const { return {hn::Abs(first), hn::Abs(second)}; }

  HWY_INLINE row operator+(const row& x) const {
    return {hn::Add(first, x.first), hn::Add(second, x.second)};
  }
  HWY_INLINE row operator-(const row& x) const {
    return {hn::Sub(first, x.first), hn::Sub(second, x.second)};
  }
  HWY_INLINE row operator*(const row& x) const {
    if constexpr (complex_number<T>) {
      return {hn::Sub(hn::Mul(first, x.first), hn::Mul(second, x.second)),
              hn::Add(hn::Mul(first, x.second), hn::Mul(second, x.first))};
    } else {
      return {hn::Mul(first, x.first), hn::Mul(second, x.second)};
    }
  }
};

template <class T>
struct single {
  using stored = T;
  static constexpr std::ptrdiff_t pitch = 1;
  static constexpr std::size_t sections_at_once = complex_number<T> ? 1 : 4;
  static constexpr std::size_t order_in_registers = complex_number<T> ? 2 : 8;

  T value;

  static HWY_INLINE single load(const T* from) { return {*from}; }
  HWY_INLINE void store(T* to) const { *to = value; }
  HWY_INLINE single operator+(const single& x) const { return {value + x.value}; }
  HWY_INLINE single operator-(const single& x) const { return {value - x.value}; }
  HWY_INLINE single operator*(const single& x) const {
    return {order::filter::product(value, x.value)};
  }
};

}  // namespace upsweep::detail::filters::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
