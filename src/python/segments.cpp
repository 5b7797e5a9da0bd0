// Segmented scans. The table of segments hides how they were described, so each kernel is
// instantiated once, not once for each type of offset and key.
#include <nanobind/stl/string_view.h>

#include <optional>

#include <upsweep/scan/segmented.hpp>

#include "python/module.hpp"

namespace upsweep::python {
namespace {

/// Borrows the offsets, if that is what `marks` are.
detail::segment_table make_table(threads limit, std::string_view form, const array& marks,
                                 std::size_t elements) {
  std::optional<detail::segment_table> table;
  const auto from_marks = [&](const auto& segments) {
    if (marks.size() != elements) {
      detail::refuse_size("the array of flags or keys", marks.size(), elements);
    }
    without_gil(elements, [&] { table.emplace(detail::table_of(limit, segments)); });
  };
  with_type_of(marks, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8) {
      if (form == "offsets") {
        const detail::index_array starts{marks.span<const T>().data(), marks.size()};
        require_kernel(detail::integer<T> && sizeof(T) >= 4);
        without_gil(starts.size, [&] { table.emplace(limit, starts, elements, "the offsets"); });
      } else if (form == "flags") {
        from_marks(head_flags(marks.span<const std::uint8_t>()));
      } else {
        from_marks(equal_keys(marks.span<const signless_t<T>>()));
      }
    }
    return table.has_value();
  });
  return std::move(*table);  // NOLINT(bugprone-unchecked-optional-access)
}

/// Returns false, with nothing written, if `x` must first be packed, or converted to the type that
/// the kernel reads.
bool scan_segments(const kernel& how, const array& x, std::string_view form, const array& marks,
                   const array& y, bool exclusive, int count, bool stoppable) {
  if (x.type() != how.reads || !x.addressable() || !x.packed()) return false;
  require_kernel(how.scan_segments != nullptr && y.type() == how.writes);
  const threads limit = limit_of(count);
  how.scan_segments(limit, x, make_table(limit, form, marks, x.size()), y, exclusive, stoppable);
  return true;
}

}  // namespace

void bind_segments(nb::module_& core) { core.def("segmented_scan", scan_segments); }

}  // namespace upsweep::python
