// Grouped scans with the catalogue's operators.
#include <algorithm>
#include <cstddef>

#include <upsweep/detail/scan/groups/scanner.hpp>

namespace upsweep::detail {

template <class Op, class C>
compiled_groups<Op, C, true>::compiled_groups(const C* init)
    : totals_([init] {
        [[maybe_unused]] const arithmetic_scope<C> scope;
        return decltype(totals_)(order::choose_fold<C>(Op{}), init);
      }()) {}

template <class Op, class C>
void compiled_groups<Op, C, true>::take(threads limit, std::size_t groups,
                                        const source<group_id>& ids, const source<C>& in,
                                        const sink<C>& out, std::size_t n, bool exclusive) {
  using totals_type = decltype(totals_);
  const auto take_strip = [&](totals_type& part, std::size_t first, std::size_t count, bool scans) {
    [[maybe_unused]] const arithmetic_scope<C> scope;
    scratch<group_id, group_strip> id_room;
    scratch<C, group_strip> room;
    const group_id* const strip = ids.read(first, count, id_room.values);
    const auto read = [x = in.read(first, count, room.values)](std::size_t i) { return x[i]; };
    if (!scans) return part.add(strip, count, read);

    C* const y = out.packed() != nullptr ? out.packed() + first : room.values;
    const auto write = [y](std::size_t i, C total) { y[i] = total; };
    exclusive ? part.exclusive(strip, count, read, write, traits_of<Op, C>::identity())
              : part.inclusive(strip, count, read, write);
    if (y == room.values) out.write(first, count, y);
  };
  const auto add = [&](totals_type& part, std::size_t first, std::size_t count) {
    take_strip(part, first, count, false);
  };
  const auto scan = [&](totals_type& part, std::size_t first, std::size_t count) {
    take_strip(part, first, count, true);
  };
  totals_.grow(groups);
  totals_.run(limit, n, add, out.drops() ? typename totals_type::pass() : scan);
}

template <class Op, class C>
void compiled_groups<Op, C, true>::write_totals(const sink<C>& out) const {
  [[maybe_unused]] const arithmetic_scope<C> scope;
  scratch<C, group_strip> room;
  for (std::size_t first = 0; first < totals_.size(); first += group_strip) {
    const std::size_t count = std::min(group_strip, totals_.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      room.values[i] =
          totals_.has_total(first + i) ? totals_.total(first + i) : traits_of<Op, C>::identity();
    }
    out.write(first, count, room.values);
  }
}

#define UPSWEEP_INSTANTIATE(Op, C) template class compiled_groups<Op, C>;
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::detail
