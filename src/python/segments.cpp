// Segmented scans. The table of segments hides how they were described, so each kernel is
// instantiated once, not once for each type of offset and key.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <optional>

#include <upsweep/detail/simd/prefetch.hpp>
#include <upsweep/scan/segmented.hpp>

#include "python/kernels.hpp"
#include "python/module.hpp"

namespace upsweep::python {
namespace {

/// equal_keys() for an array of numbers. Prefetching and unrolling save a third of its time.
template <class T>
struct equal_numbers {
  std::span<const T> marks;

  const unsigned char* heads(std::size_t first, std::size_t count, unsigned char* room) const {
    constexpr std::size_t group = 8;
    const T* const keys = marks.data() + first;
    room[0] = first == 0 || keys[-1] != keys[0];
    std::size_t i = 1;
    for (; i + group <= count; i += group) {
      simd::prefetch_ahead(keys + i);
#pragma GCC unroll 8
      for (std::size_t k = 0; k < group; ++k) room[i + k] = keys[i + k - 1] != keys[i + k];
    }
    for (; i < count; ++i) room[i] = keys[i - 1] != keys[i];
    return room;
  }
};

/// Borrows the offsets, if that is what `marks` are.
detail::segment_table make_table(threads limit, std::string_view form, const array& marks,
                                 std::size_t elements) {
  std::optional<detail::segment_table> table;
  const auto from_offsets = [&]<class T>(T) {
    const auto starts = marks.span<const T>();
    const detail::index_array indices{starts.data(), starts.size()};
    without_gil(marks.size(), [&] { table.emplace(limit, indices, elements, "the offsets"); });
  };
  const auto from_marks = [&](const auto& segments) {
    if (marks.size() != elements) {
      detail::refuse_size("the array of flags or keys", marks.size(), elements);
    }
    without_gil(elements, [&] { table.emplace(detail::table_of(limit, segments)); });
  };
  if (form == "offsets") {
    with_type<std::int64_t, std::int32_t, std::uint64_t, std::uint32_t>(marks.type(), from_offsets);
  } else if (form == "flags") {
    from_marks(head_flags(marks.span<const std::uint8_t>()));
  } else {
    with_type<std::uint64_t, std::uint32_t, std::uint16_t, std::uint8_t, double, float>(
        marks.type().without_sign(),
        [&]<class T>(T) { from_marks(equal_numbers<T>{marks.span<const T>()}); });
  }
  require_kernel(table.has_value());
  return std::move(*table);
}

/// An exclusive scan starts from `initial`, an array of one element, or else from the identity.
/// Returns false, with nothing written, if `x` must first be packed, or converted to the type of
/// `y`.
bool scan_segments(std::string_view name, const array& x, std::string_view form, const array& marks,
                   const array& y, bool exclusive, const std::optional<array>& initial, int count,
                   bool stoppable) {
  const threads limit = limit_of(count);
  const auto scan_as = [&]<class In, class Out>(In, Out, auto op) {
    const auto in = x.span<const In>();
    const auto out = y.span<Out>();
    const Out* init = initial ? initial->span<const Out>().data() : nullptr;
    const auto table = make_table(limit, form, marks, detail::checked_size(in, out));
    without_gil(
        out.size(),
        [&] { detail::run_segments<false>(limit, table, in, out, op, init, exclusive); },
        stoppable);
  };
  return x.addressable() && x.packed() && with_kernel(name, x.type(), y.type(), scan_as);
}

/// The wrapping sum of each segment of 64-bit integers.
void sum_segments(const array& x, const array& starts, const array& totals, int count,
                  bool stoppable) {
  const auto in = x.span<const std::uint64_t>();
  const auto segments = offsets(starts.span<const std::int64_t>());
  const auto out = totals.span<std::uint64_t>();
  without_gil(
      x.size() + totals.size(), [&] { segmented_reduce(limit_of(count), in, segments, out); },
      stoppable);
}

}  // namespace

void bind_segments(nb::module_& core) {
  using nb::arg;
  core.def("segmented_scan", scan_segments, arg(), arg(), arg(), arg(), arg(), arg(), arg().none(),
           arg(), arg());
  core.def("segment_sums", sum_segments);
}

}  // namespace upsweep::python
