// Scans into a back_inserter by the range calls' code, many elements at a time.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <vector>

#include <upsweep/detail/scan/whole_range.hpp>

namespace upsweep::detail::numeric {

/// An inserter at the back of a vector or deque of numbers, which can grow by many at a time.
template <class Out>
inline constexpr bool appends = false;
template <class C>
inline constexpr bool appends<std::back_insert_iterator<C>> = requires {
  requires scalar<typename C::value_type>;
  requires std::same_as<C, std::vector<typename C::value_type>> ||
      deque_iterator<typename C::iterator>;
};

// Fewer elements than this are quicker to push one at a time.
inline constexpr std::size_t least_appended = 96;

/// Scans onto the back of a vector, a tile at a time, so that the zeros that resize() writes are
/// overwritten while they are in the cache. A tile that fails is taken off again.
template <class T, class View, class E, class Op>
void append_to(std::vector<E>& all, View x, const Op& op, const T* init, bool exclusive) {
  auto state = backend_for<T, Op>::start(op, init);
  for (std::size_t done = 0; done < x.size(); done += order::tile_size) {
    const std::size_t before = all.size(), count = std::min(order::tile_size, x.size() - done);
    all.resize(before + count);
    try {
      backend_for<T, Op>::scan(threads(1), state, advanced(x.begin(), done),
                               advanced(all.begin(), before), count, exclusive);
    } catch (...) {
      all.resize(before);
      throw;
    }
  }
}

/// The same for a deque, which the kernels cannot write, so the outputs wait on the stack.
template <class T, class View, class C, class Op>
void append_to(C& all, View x, const Op& op, const T* init, bool exclusive) {
  using E = typename C::value_type;
  constexpr std::size_t staged = order::tile_size / 4;  // well within the first cache
  scratch<E, staged> stage;
  if (x.size() <= staged) {
    const iterator_span<E*> y{stage.values, x.size()};
    detail::scan_range(threads(1), x, y, op, init, exclusive);
    all.insert(all.end(), y.begin(), y.end());
    return;
  }
  auto state = backend_for<T, Op>::start(op, init);
  for (std::size_t done = 0; done < x.size(); done += staged) {
    const std::size_t count = std::min(staged, x.size() - done);
    backend_for<T, Op>::scan(threads(1), state, advanced(x.begin(), done), &stage.values[0], count,
                             exclusive);
    all.insert(all.end(), stage.values, stage.values + count);
  }
}

/// Scans onto the back of the container. Returns false, having only reserved room, where the plain
/// loop is faster: it reads and writes memory at once.
template <class T, class View, class C, class Op>
[[gnu::noinline]] bool append(View x, std::back_insert_iterator<C> inserter, const Op& op,
                              const T* init, bool exclusive) {
  struct opened : std::back_insert_iterator<C> {
    using std::back_insert_iterator<C>::container;
  };
  C& all = *opened{inserter}.container;
  const std::size_t n = x.size();
  if constexpr (requires { all.capacity(); }) {
    if (n > all.capacity() - all.size()) all.reserve(all.size() + std::max(n, all.size()));
  }
  if (exact_on<Op, T> && n * sizeof(T) >= cached_bytes) return false;
  numeric::append_to(all, x, op, init, exclusive);
  return true;
}

}  // namespace upsweep::detail::numeric
