#include "collectives/patterns.hpp"

namespace upsweep::collectives {

void exchange_with_all(const problem& p, schedule& s, place from, place to) {
  const auto peer = [&](int distance) { return wrap(p.rank + distance, p.size); };
  for (int i = 1; i < p.size; ++i) s.receive(peer(-i), to + peer(-i) * p.count, p.count);
  for (int i = 1; i < p.size; ++i) s.send(peer(i), from + peer(i) * p.count, p.count);
  s.wait_in_order();
}

tree_position::tree_position(int rank, int size, int root) : parent{-1, 0, size} {
  for (int first = 0, last = size; last - first > 1;) {
    const int above = holder_of(first, last, root);
    const int split = reduction_split(size, first, last);
    const branch left{holder_of(first, split, root), first, split},
        right{holder_of(split, last, root), split, last};
    const branch& own = rank < split ? left : right;
    if (above == rank) {
      children_[degree_++] = rank < split ? right : left;
    } else if (own.peer == rank) {
      parent = {above, own.first, own.last};
    }
    first = own.first;
    last = own.last;
  }
}

void partial_result::merge(int rank, int peer, std::size_t first, std::size_t last) {
  const std::size_t count = last - first;
  const place landing = now_ == home_ ? spare(count) : home_ + first;
  steps_.receive(peer, landing, count);
  steps_.wait();
  const place own = now_ + first;
  steps_.combine(home_ + first, peer < rank ? landing : own, peer < rank ? own : landing, count);
  now_ = home_;
}

leaf_team::parts leaf_team::held(int of, int d) const {
  parts range{0, leaves};
  for (int bit = 1; bit < d; bit *= 2) {
    const int middle = (range.first + range.last) / 2;
    ((of & bit) != 0 ? range.first : range.last) = middle;
  }
  return range;
}

bool leaf_team::fold(schedule& steps, partial_result& sum, std::size_t count) const {
  if (!acts()) {
    steps.wait(steps.send(mate(), sum.now(), count));
  } else if (paired()) {
    sum.merge(rank_, mate());
  }
  return acts();
}

}  // namespace upsweep::collectives
