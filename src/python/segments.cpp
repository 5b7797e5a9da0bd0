// Segmented scans. The table of segments hides how they were described, so each kernel is
// instantiated once, not once for each type of offset and key.
#include <optional>

#include <upsweep/scan/segmented.hpp>

#include "python/module.hpp"
#include "python/times.hpp"

namespace upsweep::python {
namespace {

enum class described_by { offsets, flags, keys };

/// Nothing unless the library reads such marks. The table borrows them, if they are offsets.
std::optional<detail::segment_table> make_table(threads limit, described_by form,
                                                const array& marks, std::size_t elements) {
  std::optional<detail::segment_table> table;
  const auto from_marks = [&](const auto& segments) {
    if (marks.size() != elements) return;
    without_gil(elements, [&] { table.emplace(detail::table_of(limit, segments)); });
  };
  detail::for_each_element([&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8) {
      if (!marks.holds(element_of<T>) || !marks.packed()) return;
      if constexpr (detail::integer<T> && sizeof(T) >= 4) {
        if (form == described_by::offsets) {
          const detail::index_array starts{marks.span<const T>().data(), marks.size()};
          without_gil(starts.size, [&] { table.emplace(limit, starts, elements, "the offsets"); });
        }
      } else if constexpr (sizeof(T) == 1) {
        if (form == described_by::flags) from_marks(head_flags(marks.span<const std::uint8_t>()));
      }
      if constexpr (!std::same_as<T, bool>) {  // whose equal values may have different bytes
        if (form == described_by::keys) from_marks(equal_keys(marks.span<const signless_t<T>>()));
      }
    }
  });
  return table;
}

nb::object scan_described(const kernel& how, const array& x, described_by form, const array& marks,
                          bool exclusive, argument out, threads limit, bool scratch) {
  const array y = array::result(out, how.writes, x.shape(), x);
  if (!y.packed() || (out && !(y.apart_from(marks) && (y.apart_from(x) || y.same_as(x))))) {
    return nb::none();
  }
  const auto table = make_table(limit, form, marks, x.size());
  if (!table) return nb::none();
  const char* const identity = exclusive ? how.identity.data() : nullptr;
  without_gil(
      y.size(), [&] { how.scan_segments(limit, x.elements(), y.elements(), *table, identity); },
      !out || scratch);
  return y.object();
}

/// The arguments are those of `segmented_scan`. `scratch` says that `out` is the package's own.
nb::object scan_segments(argument op, argument input, argument offsets, argument flags,
                         argument keys, argument exclusive, argument dtype, argument out,
                         argument count, bool scratch) {
  array x(input);
  const auto limit = threads_of(count);
  if (!limit || !x.packed() || offsets.has_value() + flags.has_value() + keys.has_value() != 1) {
    return nb::none();
  }
  const array marks(offsets ? offsets : flags ? flags : keys);
  const described_by form = offsets ? described_by::offsets
                            : flags ? described_by::flags
                                    : described_by::keys;
  return scan_numbers_or_times(op, x, dtype, out, *limit, [&]() -> nb::object {
    const kernel* const how = find_kernel(op, x, dtype, out);
    if (how == nullptr || how->scan_segments == nullptr) return nb::none();
    return scan_described(*how, x, form, marks, is_true(exclusive), out, *limit, scratch);
  });
}

}  // namespace

void bind_segments(nb::module_& core) { core.def("segmented_scan", scan_segments); }

}  // namespace upsweep::python
