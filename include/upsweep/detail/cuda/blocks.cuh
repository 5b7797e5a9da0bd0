// What a thread does with a block of 16 elements: total it, and scan it from what came before it.
#pragma once

#include <cstdint>
#include <type_traits>

#include <upsweep/detail/cuda/staging.cuh>

namespace upsweep::cuda::detail {

/// What a call asks for.
template <class Form, class Arrays>
struct job {
  Form form;
  Arrays arrays;
  std::uint64_t size;
  maybe<typename Form::value> init;
  bool exclusive;
};

/// Works on the elements from `start`. A block has a position `first` among those, and an `index`
/// in its array or segment, for the operator's lift. It is read N elements at a time.
template <class Form, class Arrays>
class block_scanner {
  using value = typename Form::value;
  using partial = typename Form::partial;
  using output = typename Arrays::output;
  using lifting = typename Arrays::op;

 public:
  UPSWEEP_DEVICE block_scanner(const job<Form, Arrays>& work, typename Arrays::buffers& buffers,
                               std::uint64_t start)
      : work_(work), buffers_(buffers), arrays_(work.arrays.from(start)) {
    if constexpr (requires { work.form.op; }) {
      static_assert(
          std::same_as<calculation_t<value, value, combine_only<decltype(Form::op)>>, value>,
          "upsweep: a __device__ lambda that returns a wider number than the elements "
          "must spell out its result's type, as in `-> double`");
    }
  }

  template <unsigned Threads>
  UPSWEEP_DEVICE void start_load(unsigned count) const {
    detail::start_load<Threads>(buffers_.in, arrays_.in, count);
  }

  template <unsigned Threads>
  UPSWEEP_DEVICE void store(unsigned from, unsigned count) const {
    detail::store<Threads>(buffers_.for_output(), arrays_.out, from, count);
  }

  /// The total of a full block.
  template <unsigned N>
  UPSWEEP_DEVICE partial total(unsigned first, std::uint64_t index) const {
    if constexpr (has_shortcut<Form>) {
      if (admitted<N>(first, index, block_size)) {
        return total_by<N, true, typename Form::shortcut>(first, index);
      }
    }
    return total_by<N, cheap<Form>, Form>(first, index);
  }

  /// Writes the outputs of a block of `count`, which N divides.
  template <unsigned N>
  UPSWEEP_DEVICE void write(unsigned first, std::uint64_t index, unsigned count,
                            const history<Form>& past) const {
    if constexpr (has_shortcut<Form>) {
      if (admitted<N>(first, index, count)) {
        return write_by<N, true, typename Form::shortcut>(first, index, count, past);
      }
    }
    write_by<N, cheap<Form>, Form>(first, index, count, past);
  }

  /// The same in the least code, for the ragged end of an array.
  UPSWEEP_DEVICE void write_end(unsigned first, std::uint64_t index, unsigned count,
                                const history<Form>& past) const {
    write_by<1, false, Form>(first, index, count, past);
  }

  /// Writes the block's last output alone, as that of a reduction.
  UPSWEEP_DEVICE void write_last(unsigned first, std::uint64_t index, unsigned count,
                                 const history<Form>& past) const {
    typename Form::cursor cursor(work_.form, past);
    UPSWEEP_UNROLL(cheap<Form> ? block_size : 1)
    for (unsigned i = 0; i < block_size; ++i) {
      const value next = cursor.push(work_.form, lifted(read<1>(first + i)[0], index + i), i);
      if (i != count - 1) continue;
      *arrays_.out = lowered(next);
      break;
    }
  }

 private:
  template <unsigned N, bool Unrolled, class Visit>
  UPSWEEP_DEVICE void for_each_pack(unsigned first, unsigned count, Visit visit) const {
    UPSWEEP_UNROLL(Unrolled ? block_size / N : 1)
    for (unsigned i = 0; i < block_size; i += N) {
      if (i >= count) break;
      visit(read<N>(first + i), i);
    }
  }

  template <unsigned N>
  UPSWEEP_DEVICE bool admitted(unsigned first, std::uint64_t index, unsigned count) const {
    bool all = true;
    for_each_pack<N, true>(first, count, [&](const auto& inputs, unsigned i) {
      UPSWEEP_UNROLL(N)
      for (unsigned k = 0; k < N; ++k)
        all &= Form::shortcut::admits(lifted(inputs[k], index + i + k));
    });
    return all;
  }

  template <unsigned N, bool Unrolled, class Way>
  UPSWEEP_DEVICE partial total_by(unsigned first, std::uint64_t index) const {
    typename Way::block block;
    maybe<partial> total;
    for_each_pack<N, Unrolled>(first, block_size, [&](const auto& inputs, unsigned i) {
      UPSWEEP_UNROLL(N)
      for (unsigned k = 0; k < N; ++k)
        total = block.push(work_.form, lifted(inputs[k], index + i + k), i + k);
    });
    return *total;
  }

  template <unsigned N, bool Unrolled, class Way>
  UPSWEEP_DEVICE void write_by(unsigned first, std::uint64_t index, unsigned count,
                               const history<Form>& past) const {
    typename Way::cursor cursor(work_.form, past);
    cells<output> previous;
    previous[0] = work_.exclusive ? lowered(cursor.previous(work_.form)) : *maybe<output>();
    for_each_pack<N, Unrolled>(first, count, [&](const auto& inputs, unsigned i) {
      pack<output, N> outputs;
      UPSWEEP_UNROLL(N)
      for (unsigned k = 0; k < N; ++k) {
        const auto next = lowered(cursor.push(work_.form, lifted(inputs[k], index + i + k), i + k));
        outputs[k] = work_.exclusive ? previous[0] : next;
        previous[0] = next;
      }
      detail::elements<N>(buffers_.for_output(), arrays_.out, first + i) = outputs;
    });
  }

  template <unsigned N>
  UPSWEEP_DEVICE pack<typename Arrays::input, N> read(unsigned i) const {
    return detail::elements<N>(buffers_.in, arrays_.in, i);
  }

  UPSWEEP_DEVICE static value lifted(const typename Arrays::input& x, std::uint64_t index) {
    if (false) device_calls::probe_lift<value, lifting>(x);  // NOLINT(*-boolean-expr)
    return detail::lift<value, lifting>(x, index);
  }

  UPSWEEP_DEVICE static output lowered(const value& x) {
    if (false) device_calls::probe_lower<output, lifting>(x);  // NOLINT(*-boolean-expr)
    return detail::lower<output, lifting>(x);
  }

  const job<Form, Arrays>& work_;
  typename Arrays::buffers& buffers_;
  Arrays arrays_;
};

}  // namespace upsweep::cuda::detail
