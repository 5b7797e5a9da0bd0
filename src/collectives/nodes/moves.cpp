// The node-aware collectives that combine nothing.
#include <algorithm>
#include <cstdint>

#include "collectives/nodes/stages.hpp"

namespace upsweep::collectives {
namespace {

// A rank starts about this many short messages in the time that one takes to arrive.
constexpr int signal_radix = 8;

// Forwarding a node's blocks costs more than the messages that it saves, from these lengths. A
// scatter's root starts its messages while the first ones travel, so it saves less.
constexpr std::size_t longest_gathered_on = 8192, longest_scattered_on = 2048;

// All lanes share their node's link, so only this much for each pair of nodes is worth relaying.
constexpr std::size_t longest_relayed = 256;

/// Calls `body(rank, i, length)` on each run of consecutive ranks, which starts at `ranks[i]`.
template <class Body>
void for_runs(std::span<const int> ranks, Body body) {
  for (std::size_t i = 0, end = 0; i < ranks.size(); i = end) {
    for (end = i + 1; end < ranks.size() && ranks[end] == ranks[end - 1] + 1;) ++end;
    body(ranks[i], i, end - i);
  }
}

/// Copies the blocks of `ranks`, which lie side by side at `packed`, to their places in the output.
void unpack_blocks(const stages& at, std::span<const int> ranks, place packed) {
  const std::size_t n = at.p.count;
  for_runs(ranks, [&](int rank, std::size_t i, std::size_t length) {
    at.s.copy(output + rank * n, packed + i * n, length * n);
  });
}

/// A leader's edges in the tree of a gather or a scatter, and its blocks, which are in node order.
struct leader_tree {
  /// The root uses `whole` if that is in node order.
  leader_tree(const stages& at, place whole, std::size_t longest_forwarded)
      : map(at.map), n(at.p.count) {
    const int nodes = map.nodes(), root = map.node_of(at.p.root);
    const bool forwards = at.p.size * n * at.p.element_bytes <= longest_forwarded * nodes;
    for (const fork& f : forks_above(at.node, nodes, forwards ? signal_radix : nodes)) {
      if (f.top(root) != at.node) {
        parent = {at.leader_of(f.top(root)), f.edges[f.own], f.edges[f.own + 1]};
        break;
      }
      for (int i = 0; i < f.children(); ++i) {
        if (i != f.own)
          children.push_back({at.leader_of(f.holder(i, root)), f.edges[i], f.edges[i + 1]});
      }
    }
    held = at.node == root && map.is_by_slot() ? whole : at.s.scratch(length(parent));
  }

  [[nodiscard]] place blocks(int node) const { return held + length({0, parent.first, node}); }
  [[nodiscard]] std::size_t length(branch below) const {
    return map.ranks_on(below.first, below.last).size() * n;
  }

  const placement& map;
  std::size_t n;
  /// Their ranges are of nodes. The smallest subtree is first.
  branch parent{-1, 0, map.nodes()};
  std::vector<branch> children;
  place held;
};

}  // namespace

// Each node's ranks report to its leader, the leaders meet, and each releases its node. Only the
// leaders' signals cross.
void barrier_by_leaders(const stages& at) {
  const int root = index_in(at.mates, at.leader());
  int parent = -1;
  std::vector<int> children;
  for (const fork& f : forks_above(at.local, static_cast<int>(at.mates.size()), 4)) {
    if (f.top(root) != at.local) {
      parent = at.mates[f.top(root)];
      break;
    }
    for (int i = 0; i < f.children(); ++i) {
      if (i != f.own) children.push_back(at.mates[f.holder(i, root)]);
    }
  }
  const auto on_node = [&](auto add_steps) {
    if (at.mates.size() > 1) at.s.on_node({collective::barrier, input, output, 0, 0}, add_steps);
  };
  on_node([&] {
    for (const int child : children) at.s.await_signal(child);
    at.s.wait_in_order();
    if (parent >= 0) at.s.wait(at.s.signal(parent));
  });
  if (at.leads()) at.among(at.leaders(), collective::barrier, input, output, 0, at.p.root);
  on_node([&] {
    if (parent >= 0) at.s.wait(at.s.await_signal(parent));
    for (std::size_t i = children.size(); i-- > 0;) at.s.signal(children[i]);
    at.s.wait();
  });
}

// Among the leaders, then within each node. (N - 1) n elements cross, which is the least.
void broadcast_by_leaders(const stages& at) {
  const std::size_t n = at.p.count;
  if (at.leads()) at.among(at.leaders(), collective::broadcast, input, output, n, at.p.root);
  at.within_node(collective::broadcast, input, output, n, at.leader());
}

// Each node's blocks go to its leader, and on as one message. N - 1 messages cross.
void gather_by_leaders(const stages& at) {
  const std::size_t n = at.p.count;
  if (!at.leads()) return at.within_node(collective::gather, input, output, n, at.leader());
  const leader_tree tree(at, output, longest_gathered_on);
  const bool is_root = at.p.rank == at.p.root;
  for (const branch& c : tree.children) at.s.receive(c.peer, tree.blocks(c.first), tree.length(c));
  at.within_node(collective::gather, is_root ? own_block(at.p) : input, tree.blocks(at.node), n,
                 at.leader());
  at.s.wait_in_order();
  if (is_root) return unpack_blocks(at, at.map.ranks_on(0, at.map.nodes()), tree.held);
  at.s.wait(at.s.send(tree.parent.peer, tree.held, tree.length(tree.parent)));
}

// The reverse.
void scatter_by_leaders(const stages& at) {
  const std::size_t n = at.p.count;
  if (!at.leads()) return at.within_node(collective::scatter, input, output, n, at.leader());
  const leader_tree tree(at, input, longest_scattered_on);
  const bool is_root = at.p.rank == at.p.root;
  if (is_root) {
    for_runs(at.map.ranks_on(0, at.map.nodes()), [&](int rank, std::size_t i, std::size_t length) {
      at.s.copy(tree.held + i * n, input + rank * n, length * n);
    });
  } else {
    at.s.wait(at.s.receive(tree.parent.peer, tree.held, tree.length(tree.parent)));
  }
  for (std::size_t i = tree.children.size(); i-- > 0;) {
    const branch& c = tree.children[i];
    at.s.send(c.peer, tree.blocks(c.first), tree.length(c));
  }
  const place own = tree.blocks(at.node);
  at.within_node(collective::scatter, own, is_root && at.p.in_place ? own + at.local * n : output,
                 n, at.leader());
  at.s.wait();
}

// Each node gathers on its leader; the leaders disseminate, with radix 4; each broadcasts the whole
// within its node. Every block crosses once to each other node, which is the least.
void allgather_by_leaders(const stages& at) {
  const std::size_t n = at.p.count, total = at.p.size * n;
  const int nodes = at.map.nodes();
  const place all = at.map.is_by_slot() || !at.leads() ? output : at.s.scratch(total);
  const auto start = [&](int node) { return at.map.start_of(node) * n; };
  at.within_node(collective::gather, own_block(at.p), all + start(at.node), n, at.leader());
  for (std::int64_t d = 1; at.leads() && d < nodes; d *= 4) {
    for (std::int64_t far = d; far < std::min<std::int64_t>(4 * d, nodes); far += d) {
      const auto length = static_cast<int>(std::min(d, nodes - far));
      // A run of nodes that passes the last one takes two messages.
      const auto for_pieces = [&](int first, auto transfer) {
        const int last = std::min(first + length, nodes);
        transfer(all + start(first), start(last) - start(first));
        transfer(all, start(first + length - last));
      };
      const int ahead = wrap(at.node + static_cast<int>(far), nodes);
      const int behind = at.leader_of(wrap(at.node - static_cast<int>(far), nodes));
      for_pieces(ahead, [&](place to, std::size_t count) {
        at.s.receive(at.leader_of(ahead), to, count);
      });
      for_pieces(at.node, [&](place from, std::size_t count) { at.s.send(behind, from, count); });
    }
    at.s.wait();
  }
  if (at.leads()) unpack_blocks(at, at.map.ranks_on(0, nodes), all);
  at.within_node(collective::broadcast, input, output, total, at.leader());
}

// The nodes' blocks go round a ring of the leaders. Each leader broadcasts one node's blocks within
// its own while it passes them on and gets the next. As few cross; at most 2 k n of scratch.
void allgather_by_ring_of_leaders(const stages& at) {
  const std::size_t n = at.p.count;
  const int nodes = at.map.nodes();
  const auto length = [&](int node) { return at.map.ranks_on(node).size() * n; };
  std::size_t longest = 0;
  for (int i = 0; i < nodes && !at.map.is_by_slot(); ++i) longest = std::max(longest, length(i));
  const place spare = at.s.scratch(at.leads() ? 2 * longest : longest);
  const auto blocks = [&](int node, int round) {
    if (at.map.is_by_slot()) return output + at.map.start_of(node) * n;
    return spare + (at.leads() ? round % 2 * longest : 0);
  };
  at.within_node(collective::gather, own_block(at.p), blocks(at.node, 0), n, at.leader());
  for (int round = 0; round < nodes; ++round) {
    const int now = wrap(at.node - round, nodes), next = wrap(now - 1, nodes);
    if (at.leads() && round + 1 < nodes) {
      at.s.receive(at.leader_of(wrap(at.node - 1, nodes)), blocks(next, round + 1), length(next));
      at.s.send(at.leader_of(wrap(at.node + 1, nodes)), blocks(now, round), length(now));
    }
    at.within_node(collective::broadcast, input, blocks(now, round), length(now), at.leader());
    unpack_blocks(at, at.map.ranks_on(now), blocks(now, round));
    at.s.wait();
  }
}

// A node's ranks deal out the destinations in turn. After an exchange within the node, each has all
// the node's blocks for its own destinations, and sends them as one message: N messages a rank in
// place of p. On equal nodes the ranks of one index, a *lane*, may use Bruck's algorithm.
void alltoall_by_lanes(const stages& at) {
  const auto order = at.map.ranks_on(0, at.map.nodes());
  const std::size_t n = at.p.count, k = at.mates.size(), turns = (order.size() + k - 1) / k;
  const place outbox = at.s.scratch(k * turns * n), inbox = at.s.scratch(k * turns * n);
  for (std::size_t i = 0; i < k * turns; ++i) {
    // The last turn is padded with any block.
    at.s.copy(outbox + (i % k * turns + i / k) * n,
              contribution(at.p) + order[i % order.size()] * n, n);
  }
  at.within_node(collective::alltoall, outbox, inbox, turns * n, at.leader());
  for (std::size_t i = 0; i < k * turns; ++i) {
    at.s.copy(outbox + i * n, inbox + (i % k * turns + i / k) * n, n);
  }

  const place all = at.map.is_by_slot() ? output : inbox;
  const std::size_t position = at.map.start_of(at.node) + at.local;
  std::vector<int> senders;
  bool are_equal = true;
  for (int node = 0; node < at.map.nodes(); ++node) {
    const auto there = at.map.ranks_on(node);
    senders.push_back(there[position % there.size()]);
    are_equal = are_equal && there.size() == k;
  }
  if (are_equal && k * k * n * at.p.element_bytes <= longest_relayed) {
    at.among(senders, collective::alltoall, outbox, all, k * n, senders[0]);
  } else {
    for (int node = 0; node < at.map.nodes(); ++node) {
      at.s.receive(senders[node], all + at.map.start_of(node) * n,
                   at.map.ranks_on(node).size() * n);
    }
    for (std::size_t i = 0; i < turns; ++i) {
      const std::size_t turn = (position / k + i) % turns, to = turn * k + at.local;
      if (to < order.size()) at.s.send(order[to], outbox + turn * k * n, k * n);
    }
    at.s.wait_in_order();
  }
  unpack_blocks(at, order, all);
}

}  // namespace upsweep::collectives
