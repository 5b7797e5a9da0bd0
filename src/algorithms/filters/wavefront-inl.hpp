// One channel through many real sections, with a section in each lane. Each works on the sample
// before its predecessor's, so that a step of them all takes as long as a step of one.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::filters::HWY_NAMESPACE {

/// The sections fill `Vectors`, but for the first lanes of the first.
template <class T, std::size_t Vectors>
class wavefront {
  using tag = simd::HWY_NAMESPACE::tag<T>;
  using V = hn::Vec<tag>;
  static constexpr std::size_t lanes = hn::MaxLanes(tag()), size = Vectors * lanes;
  enum field : std::uint8_t { b0, b1, b2, number, a1, a2, z0, z1, fields };

 public:
  static HWY_NOINLINE void run(const cascade<T>& filter, const stream<single<T>> data, T* states) {
    const std::size_t unused = size - filter.stages;
    HWY_ALIGN T table[fields][size] = {};
    for (std::size_t s = 0; s < filter.stages; ++s) {
      for (std::size_t k = b0; k <= a2; ++k) table[k][unused + s] = filter.b(s)[k];
      table[number][unused + s] = static_cast<T>(s);
      table[z0][unused + s] = states[2 * s];
      table[z1][unused + s] = states[2 * s + 1];
    }
    wavefront front(table, unused);
    // Until the front is whole, and again at the end, some sections have no sample.
    const auto delay = static_cast<std::ptrdiff_t>(filter.stages) - 1;
    for (std::ptrdiff_t i = 0; i < delay; ++i) front.step<true>(data.x[i * data.x_step], 0, i);
    for (std::ptrdiff_t i = delay; i < data.count; ++i) {
      data.y[(i - delay) * data.y_step] = front.step<false>(data.x[i * data.x_step], 0, 0);
    }
    for (std::ptrdiff_t i = 0; i < delay; ++i) {
      data.y[(data.count - delay + i) * data.y_step] = front.step<true>(0, i + 1, delay);
    }
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Vectors; ++k) {
      hn::Store(front.first_[k], tag(), table[z0] + k * lanes);
      hn::Store(front.second_[k], tag(), table[z1] + k * lanes);
    }
    for (std::size_t k = 0; k < 2 * filter.stages; ++k)
      states[k] = table[z0 + k % 2][unused + k / 2];
  }

 private:
  HWY_INLINE wavefront(const T (*table)[size], std::size_t unused)
      : table_(table), entrance_(hn::Eq(hn::Iota(tag(), 0), hn::Set(tag(), T(unused)))) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Vectors; ++k) {
      first_[k] = at(z0, k);
      second_[k] = at(z1, k);
      passed_[k] = hn::Zero(tag());
    }
  }

  [[nodiscard]] HWY_INLINE V at(field name, std::size_t k) const {
    return hn::Load(tag(), table_[name] + k * lanes);
  }

  /// Returns the last section's output. If `Ragged`, only those from `lowest` to `highest` move on.
  template <bool Ragged>
  HWY_INLINE T step(T sample, std::ptrdiff_t lowest, std::ptrdiff_t highest) {
    const tag d;
    alignas(32) static constexpr auto previous = [] {
      std::array<hwy::MakeSigned<T>, lanes> from{};
      for (std::size_t j = 0; j < lanes; ++j) from[j] = (j + lanes - 1) % lanes;
      return from;
    }();
    V incoming = hn::Set(d, sample);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Vectors; ++k) {
      const V x = hn::IfThenElse(k == 0 ? entrance_ : hn::FirstN(d, 1), incoming, passed_[k]);
      const V y = hn::Add(hn::Mul(at(b0, k), x), first_[k]);
      const V first = hn::Add(hn::Sub(hn::Mul(at(b1, k), x), hn::Mul(at(a1, k), y)), second_[k]);
      const V second = hn::Sub(hn::Mul(at(b2, k), x), hn::Mul(at(a2, k), y));
      if constexpr (Ragged) {
        const auto idle = hn::Or(hn::Lt(at(number, k), hn::Set(d, T(lowest))),
                                 hn::Gt(at(number, k), hn::Set(d, T(highest))));
        first_[k] = hn::IfThenElse(idle, first_[k], first);
        second_[k] = hn::IfThenElse(idle, second_[k], second);
      } else {
        first_[k] = first;
        second_[k] = second;
      }
      incoming = passed_[k];
      passed_[k] = hn::TableLookupLanes(y, hn::SetTableIndices(d, previous.data()));
    }
    return hn::GetLane(passed_[Vectors - 1]);
  }

  const T (*table_)[size];
  hn::Mask<tag> entrance_;
  V first_[Vectors], second_[Vectors];  // the states
  V passed_[Vectors];                   // the last outputs, each turned one lane on
};

template <class T, std::size_t Vectors = 4>
HWY_INLINE void run_wavefront(const cascade<T>& filter, const stream<single<T>>& data, T* states) {
  if constexpr (Vectors > 1) {
    if (filter.stages <= (Vectors - 1) * simd::HWY_NAMESPACE::lanes<T>) {
      return run_wavefront<T, Vectors - 1>(filter, data, states);
    }
  }
  wavefront<T, Vectors>::run(filter, data, states);
}

template <class T>
void filter_alone(const cascade<T>& filter, const T* x, std::ptrdiff_t x_step, std::size_t count,
                  T* z, T* y, std::ptrdiff_t y_step) {
  const stream<single<T>> data{x, x_step, y, y_step, static_cast<std::ptrdiff_t>(count)};
  if constexpr (!complex_number<T> && HWY_TARGET != HWY_SCALAR) {
    // Scalar code keeps up with as many sections as it takes at once.
    if (filter.stages > single<T>::sections_at_once && count >= 4 * filter.stages &&
        filter.stages <= 4 * simd::HWY_NAMESPACE::lanes<T>) {
      return run_wavefront(filter, data, z);
    }
  }
  filter_stream(filter, data, z);
}

}  // namespace upsweep::detail::filters::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
