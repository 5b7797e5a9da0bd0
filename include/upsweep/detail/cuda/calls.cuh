// The host's side of each device-wide call: check the arrays, pick the type, launch the kernels.
#pragma once

#include <upsweep/detail/cuda/recurrence_kernels.cuh>
#include <upsweep/detail/cuda/segmented_kernel.cuh>

namespace upsweep::cuda::detail {

/// In place of offsets.
struct unsegmented {};

template <class Form, class Arrays, class Segments>
void launch_job(const job<Form, Arrays>& work, const Segments& list, const context& where,
                const argument& input, const argument& output) {
  constexpr bool segmented = !std::same_as<Segments, unsegmented>;
  argument starts{};
  if constexpr (segmented) {
    starts = detail::checked_argument(list);
    require_apart(starts, output);
    if (list.segments == 0) reject("there are elements, but no segments");
  }
  const std::uint64_t tiles = tiles_in(work.size);
  const std::size_t status_bytes = tile_status<Form>::bytes(tiles);
  const scratch memory(where, segmented ? segmented_bytes<Form>(tiles) : status_bytes,
                       {input, output, starts});
  auto* bytes = static_cast<char*>(memory.zeroed());
  const auto status = tile_status<Form>::at(bytes, tiles);
  if constexpr (segmented) {
    using Offset = std::remove_cvref_t<decltype(*list.starts)>;
    auto* open_tiles = reinterpret_cast<decltype(status.tile_totals)>(bytes + status_bytes);
    offsets_kernel<Offset>{list, work.size, nullptr}.launch(where.stream);
    detail::launch(segmented_kernel<Form, Arrays, Offset>{work, status, open_tiles, list}, tiles,
                   where.stream);
  } else {
    detail::launch(scan_kernel<Form, Arrays>{work, status}, tiles, where.stream);
  }
}

template <class In, class Segments, class Out, class Op, class... Init>
void scan(const In* in, const Segments& list, Out* out, std::size_t n, const context& where,
          const Op& op, bool exclusive, const Init&... init) {
  const argument input = checked_argument("the input", in, n);
  const argument output = checked_argument("the output", out, n);
  require_same_or_apart(input, output);
  const auto from = [&]<class T>(const maybe<T>& start) {
    const job<form_t<T, Op>, scan_arrays<In, Out, Op>> work{
        form_of<T>(op), {in, out}, n, start, exclusive};
    if (n != 0) detail::launch_job(work, list, where, input, output);
  };
  detail::with_start<In, Out, Op>(exclusive, from, init...);
}

/// Writes one value. A copy from the host would wait for the stream, and a graph would keep its
/// address rather than its value.
template <class T>
struct assign_kernel {
  using storage = no_buffer;
  static constexpr unsigned threads = 1;
  static constexpr unsigned resident_blocks = 1;

  T* target;
  T value;

  UPSWEEP_DEVICE void run(storage&) const { *target = value; }
};

template <class In, class Out, class Op, class... Init>
void reduce(const In* in, Out* out, std::size_t n, const context& where, const Op& op,
            const Init&... init) {
  const argument input = checked_argument("the input", in, n);
  const argument output = checked_argument("the output", out, 1);
  require_apart(input, output);
  const auto from = [&]<class T>(maybe<T> start) {
    const job<form_t<T, Op>, scan_arrays<In, Out, Op, true>> work{
        form_of<T>(op), {in, out}, n, start, false};
    if (n != 0) return detail::launch_job(work, unsegmented{}, where, input, output);
    if constexpr (has_identity<Op, T>) {
      if (!start) start = traits_of<Op, T>::identity();
    }
    if (!start) {
      reject(
          "an empty input has no reduction, as the operator has no identity and no init is given");
    }
    detail::launch(assign_kernel<Out>{out, detail::lower<Out, Op>(*start)}, 1, where.stream);
  };
  detail::with_start<In, Out, Op>(n == 0, from, init...);
}

/// A number of any type. Throws std::invalid_argument unless `double` has its value.
struct exact_number {
  template <std::convertible_to<double> Number>
  exact_number(const Number& number)
      : value(detail::exactly<double>(number, "a number in the recurrence")) {}

  double value;
};

/// The tile status of each of two passes, and the handover.
inline std::size_t recurrence_bytes(std::size_t n) {
  return 2 * tile_status<recurrence_form<double>>::bytes(tiles_in(n)) + sizeof(unsigned long long);
}

template <class T, class W, class A>
void launch_recurrence(A a, const argument& factors, const T* b, T* y, std::size_t n,
                       const context& where, W initial) {
  const argument terms = checked_argument("b", b, n);
  const argument output = checked_argument("y", y, n);
  require_same_or_apart(factors, output);
  require_same_or_apart(terms, output);
  if (n == 0) return;

  using status = tile_status<recurrence_form<W>>;
  const std::uint64_t tiles = tiles_in(n);
  const std::size_t status_bytes = status::bytes(tiles);
  const scratch memory(where, recurrence_bytes(n), {factors, terms, output});
  auto* bytes = static_cast<char*>(memory.zeroed());
  const recurrence_job<T, W, A> work{
      a, b, y, n, initial, reinterpret_cast<unsigned long long*>(bytes + 2 * status_bytes)};
  const auto regroup = [&](recurrence_pass pass, char* zeroed) {
    detail::launch(regrouping_kernel<T, W, A>{work, status::at(zeroed, tiles), pass}, tiles,
                   where.stream);
  };

  const bool in_place =
      output.bytes.first == factors.bytes.first || output.bytes.first == terms.bytes.first;
  regroup(in_place ? recurrence_pass::find : recurrence_pass::find_and_write, bytes);
  detail::launch(plain_loop_kernel<T, W, A>{work}, 1, where.stream);
  if (in_place) regroup(recurrence_pass::write_up_to_handover, bytes + status_bytes);
}

}  // namespace upsweep::cuda::detail
