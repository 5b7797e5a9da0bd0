// A message is matched only when both ends have started, and owns its elements from its start to
// its wait. So what each step sees does not depend on how the ranks interleave, and one
// interleaving proves them all.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include <upsweep/collectives/checker.hpp>
#include <upsweep/collectives/grouping.hpp>

namespace upsweep::collectives {
namespace {

/// A combination of ranks. Terms 0 to size - 1 are the ranks themselves.
struct term {
  int left = -1, right = -1;
  int first = 0, last = 0;  // the ranks that it covers, unless `order` is any
  ordering order = ordering::canonical;
};

struct symbol {
  std::size_t index = 0;
  int term = -1;  // -1 while undefined
  int users = 0;  // open sends, or -1 for an open receive
};

struct transfer_state {
  std::size_t clock = 0;      // rounds behind it when it started; once matched, when it ends
  message next = no_message;  // the next unmatched one of its kind, with the same peer
  bool matched = false;
};

/// Unmatched messages, oldest first.
struct backlog {
  message head = no_message, tail = no_message;
};

using rank_set = std::vector<std::uint64_t>;

struct rank_state {
  std::array<std::vector<symbol>, 3> buffers;
  std::vector<transfer_state> transfers;  // by step
  std::vector<backlog> sends, receives;   // by peer
  std::vector<rank_set> news;             // by step: the ranks that its message tells of
  rank_set heard;
  std::size_t next = 0, open = 0, clock = 0, sent = 0, received = 0;
  bool awaits_node = false;
};

class simulation {
 public:
  simulation(std::span<const schedule> schedules, const check_options& options)
      : schedules_(schedules),
        options_(options),
        size_(static_cast<int>(schedules.size())),
        nodes_(options.nodes != nullptr ? *options.nodes : placement::on_one_node(size_)),
        ranks_(size_) {
    for (int r = 0; r < size_; ++r) terms_.push_back({.first = r, .last = r + 1});
  }

  void start(int rank, const contract& given) {
    rank_state& state = ranks_[rank];
    state.buffers = {std::vector<symbol>(given.input_size), std::vector<symbol>(given.output_size),
                     std::vector<symbol>(schedules_[rank].scratch_size())};
    state.transfers.resize(steps(rank).size());
    state.sends.resize(size_);
    state.receives.resize(size_);
    for (const contents& run : given.before) {
      if (run.first_rank < 0 || run.first_rank >= size_ || run.last_rank != run.first_rank + 1) {
        fail(rank, "its contract must start each element as the contribution of one rank");
      }
      std::size_t index = run.index;
      for (symbol& s : at(rank, run.at, run.count)) s = {index++, run.first_rank};
    }
    if (options_.synchronises) {
      state.news.resize(steps(rank).size());
      state.heard.resize(size_ / 64 + 1);
      state.heard[rank / 64] = std::uint64_t{1} << rank % 64;
    }
    runnable_.push_back(rank);
  }

  void run() {
    while (!runnable_.empty()) {
      const int rank = runnable_.back();
      runnable_.pop_back();
      std::size_t& next = ranks_[rank].next;
      while (next < steps(rank).size() && perform(rank, steps(rank)[next])) ++next;
    }
    for (int rank = 0; rank < size_; ++rank) {
      const rank_state& state = ranks_[rank];
      if (state.awaits_node) fail(rank, "deadlock: a rank of its node never comes to this stage");
      if (state.next < steps(rank).size()) {
        const step& stuck = steps(rank)[steps(rank)[state.next].id];
        fail(rank, std::string("deadlock: nothing matches its ") +
                       (stuck.what == action::send ? "send to" : "receive from") + " rank " +
                       std::to_string(stuck.peer));
      }
      if (state.open != 0) fail(rank, "a message is never waited for");
    }
  }

  void finish(int rank, const contract& wanted, findings& found) {
    const rank_state& state = ranks_[rank];
    for (const contents& run : wanted.after) {
      std::size_t index = run.index;
      for (const symbol& s : readable(rank, run.at, run.count)) {
        if (s.index != index++) fail(rank, "a result comes from the wrong element");
        if (!covers(s.term, run.first_rank, run.last_rank)) {
          fail(rank, "a result does not hold ranks " + std::to_string(run.first_rank) + " to " +
                         std::to_string(run.last_rank - 1) + " exactly once each");
        }
        found.order = std::min(found.order, terms_[s.term].order);
      }
    }
    for (int other = 0; options_.synchronises && other < size_; ++other) {
      if ((state.heard[other / 64] >> other % 64 & 1) == 0) {
        fail(rank, "it can leave before rank " + std::to_string(other) + " has entered");
      }
    }
    found.messages_between_nodes = crossings_;
    found.elements_between_nodes = crossed_;
    found.measured.rounds = std::max(found.measured.rounds, state.clock);
    found.measured.elements = std::max({found.measured.elements, state.sent, state.received});
  }

 private:
  [[nodiscard]] const std::vector<step>& steps(int rank) const { return schedules_[rank].steps(); }

  [[noreturn]] void fail(int rank, const std::string& why) const {
    const std::size_t next = ranks_[rank].next;
    const std::string when =
        next < steps(rank).size() ? ", step " + std::to_string(next) : ", at the end";
    throw schedule_error("upsweep: rank " + std::to_string(rank) + " of " + std::to_string(size_) +
                         when + ": " + why);
  }

  std::span<symbol> at(int rank, place first, std::size_t count) {
    std::vector<symbol>& all = ranks_[rank].buffers[static_cast<int>(first.in)];
    if (first.offset > all.size() || count > all.size() - first.offset) {
      fail(rank, "it goes past the end of a buffer");
    }
    return {all.data() + first.offset, count};
  }

  std::span<symbol> readable(int rank, place first, std::size_t count) {
    const auto symbols = at(rank, first, count);
    for (const symbol& s : symbols) {
      if (s.users < 0) fail(rank, "it reads elements that an open message is writing");
      if (s.term < 0) fail(rank, "undefined elements are read");
    }
    return symbols;
  }

  std::span<symbol> writable(int rank, place first, std::size_t count) {
    if (first.in == buffer::input) fail(rank, "it writes to the input");
    const auto symbols = at(rank, first, count);
    for (const symbol& s : symbols) {
      if (s.users != 0) fail(rank, "it writes elements that an open message is using");
    }
    return symbols;
  }

  std::span<symbol> operand(int rank, const step& s, place from) {
    if (from.in == s.to.in && from != s.to && from.offset < s.to.offset + s.count &&
        s.to.offset < from.offset + s.count) {
      fail(rank, "its operand and its result partly overlap");
    }
    return readable(rank, from, s.count);
  }

  /// Returns false if the step has to wait.
  bool perform(int rank, const step& s) {
    if (s.starts_stage()) return !options_.shares_memory || meet_on_node(rank);
    if (s.what == action::wait) return complete(rank, steps(rank)[s.id]);
    if (s.what == action::send || s.what == action::receive) {
      post(rank, s);
      return true;
    }
    const auto to = writable(rank, s.to, s.count), from = operand(rank, s, s.from);
    if (s.what == action::copy) {
      for (std::size_t i = 0; i < s.count; ++i) to[i] = {from[i].index, from[i].term};
      return true;
    }
    const auto right = operand(rank, s, s.right);
    for (std::size_t i = 0; i < s.count; ++i) {
      if (from[i].index != right[i].index) fail(rank, "it combines different elements");
      to[i] = {from[i].index, join(from[i].term, right[i].term)};
    }
    return true;
  }

  /// The last rank to come does the stage for all, and moves them past it. So it returns false.
  bool meet_on_node(int rank) {
    const auto mates = nodes_.ranks_on(nodes_.node_of(rank));
    ranks_[rank].awaits_node = true;
    if (!std::ranges::all_of(mates, [&](int r) { return ranks_[r].awaits_node; })) return false;

    const auto stage_of = [&](int r) -> const node_stage& {
      return schedules_[r].stage_at(steps(r)[ranks_[r].next]);
    };
    const node_stage& call = stage_of(rank);
    const int size = static_cast<int>(mates.size());
    std::vector<std::vector<symbol>> given;
    for (int i = 0; i < size; ++i) {
      const node_stage& s = stage_of(mates[i]);
      if (s.kind != call.kind || s.count != call.count || s.root != call.root) {
        fail(mates[i], "the ranks of its node disagree on this stage");
      }
      const bool spreads = s.kind == collective::broadcast && i == s.root;
      const std::size_t count = spreads ? s.count : blocks_of(s.kind, i, size, s.root).in * s.count;
      const auto symbols = readable(mates[i], spreads ? s.out : s.in, count);
      given.emplace_back(symbols.begin(), symbols.end());
      if (s.kind != collective::barrier || !options_.synchronises) continue;
      for (const int r : mates) hear(ranks_[r], ranks_[mates[i]].heard);
    }
    for (int i = 0; i < size; ++i) {
      const node_stage& s = stage_of(mates[i]);
      if (writes_on_node(s, i, size)) {
        const std::size_t count = blocks_of(s.kind, i, size, s.root).out * s.count;
        std::size_t e = 0;
        for (symbol& to : writable(mates[i], s.out, count)) to = result_on_node(s, given, i, e++);
      }
      ranks_[mates[i]].next = s.end;
      ranks_[mates[i]].awaits_node = false;
      runnable_.push_back(mates[i]);
    }
    return false;
  }

  static bool writes_on_node(const node_stage& s, int i, int size) {
    using enum collective;
    if (s.kind == broadcast) return i != s.root;
    if (s.kind == scatter) return i != s.root || s.out != s.in + i * s.count;
    return s.kind == exclusive_scan ? i != 0 : blocks_of(s.kind, i, size, s.root).out != 0;
  }

  /// Element `e` of the output of the node's rank number `i`.
  symbol result_on_node(const node_stage& s, const std::vector<std::vector<symbol>>& given, int i,
                        std::size_t e) {
    using enum collective;
    const int size = static_cast<int>(given.size());
    const bool is_dealt = s.kind == scatter || s.kind == alltoall || s.kind == reduce_scatter;
    const std::size_t at = (is_dealt ? i * s.count : 0) + e % s.count;
    const auto fold = [&](const auto& self, int first, int last) -> symbol {
      if (last - first == 1) return {given[first][at].index, given[first][at].term};
      const int split =
          is_scan(s.kind) ? scan_split(first, last) : reduction_split(size, first, last);
      const symbol left = self(self, first, split), right = self(self, split, last);
      return {left.index == right.index ? left.index : no_message, join(left.term, right.term)};
    };
    if (has_operator(s.kind)) return fold(fold, 0, is_scan(s.kind) ? i + (s.kind == scan) : size);
    const int giver =
        s.kind == broadcast || s.kind == scatter ? s.root : static_cast<int>(e / s.count);
    return fold(fold, giver, giver + 1);
  }

  static void hear(rank_state& state, const rank_set& news) {
    for (std::size_t i = 0; i < state.heard.size(); ++i) state.heard[i] |= news[i];
  }

  void post(int rank, const step& s) {
    if (s.peer < 0 || s.peer >= size_) fail(rank, "there is no rank " + std::to_string(s.peer));
    rank_state &state = ranks_[rank], &peer = ranks_[s.peer];
    const bool sends = s.what == action::send;
    if (sends) {
      for (symbol& element : readable(rank, s.from, s.count)) ++element.users;
      if (options_.synchronises) state.news[s.id] = state.heard;
    } else {
      for (symbol& element : writable(rank, s.to, s.count)) element.users = -1;
    }
    (sends ? state.sent : state.received) += s.count;
    state.transfers[s.id].clock = state.clock;
    ++state.open;

    backlog& theirs = (sends ? peer.receives : peer.sends)[rank];
    if (theirs.head == no_message) {
      backlog& own = (sends ? state.sends : state.receives)[s.peer];
      (own.head == no_message ? own.head : state.transfers[own.tail].next) = s.id;
      own.tail = s.id;
      return;
    }
    const step& other = steps(s.peer)[theirs.head];
    theirs.head = peer.transfers[other.id].next;
    if (other.count != s.count) {
      fail(rank, "its message has " + std::to_string(s.count) + " elements, but " +
                     std::to_string(other.count) + " on rank " + std::to_string(s.peer));
    }
    deliver(sends ? s : other, sends ? other : s);
    runnable_.push_back(s.peer);
  }

  void deliver(const step& send, const step& receive) {
    rank_state &sender = ranks_[receive.peer], &receiver = ranks_[send.peer];
    const auto from = at(receive.peer, send.from, send.count);
    const auto to = at(send.peer, receive.to, send.count);
    for (std::size_t i = 0; i < send.count; ++i) to[i] = {from[i].index, from[i].term, -1};
    transfer_state &out = sender.transfers[send.id], &in = receiver.transfers[receive.id];
    out.clock = in.clock = std::max(out.clock, in.clock) + 1;
    out.matched = in.matched = true;
    if (nodes_.node_of(send.peer) != nodes_.node_of(receive.peer)) {
      ++crossings_;
      crossed_ += send.count;
    }
    if (options_.synchronises) receiver.news[receive.id] = sender.news[send.id];
  }

  bool complete(int rank, const step& s) {
    rank_state& state = ranks_[rank];
    if (!state.transfers[s.id].matched) return false;
    state.clock = std::max(state.clock, state.transfers[s.id].clock);
    --state.open;
    if (s.what == action::send) {
      for (symbol& element : at(rank, s.from, s.count)) --element.users;
      return true;
    }
    for (symbol& element : at(rank, s.to, s.count)) element.users = 0;
    if (options_.synchronises) hear(state, state.news[s.id]);
    return true;
  }

  int join(int left, int right) {
    // A step mostly makes the same term for each of its elements.
    if (terms_.back().left != left || terms_.back().right != right) {
      const term a = terms_[left], b = terms_[right];
      ordering order = a.last == b.first ? std::min(a.order, b.order) : ordering::any;
      if (order == ordering::canonical &&
          !(options_.split && options_.split(a.first, b.last) == a.last)) {
        order = ordering::rank_order;
      }
      terms_.push_back({left, right, a.first, b.last, order});
    }
    return static_cast<int>(terms_.size()) - 1;
  }

  /// Whether term `id` holds each of the ranks [first, last) once, and no other.
  bool covers(int id, int first, int last) {
    const term& top = terms_[id];
    if (top.order != ordering::any) return top.first == first && top.last == last;
    proven_.resize(terms_.size());
    if (proven_[id] == std::array{first, last}) return true;
    std::vector<bool> seen(size_);
    int count = 0;
    for (std::vector<int> pending{id}; !pending.empty();) {
      const term t = terms_[pending.back()];
      pending.pop_back();
      if (t.left >= 0) {
        pending.push_back(t.left);
        pending.push_back(t.right);
      } else {
        if (t.first < first || t.first >= last || seen[t.first]) return false;
        seen[t.first] = true;
        ++count;
      }
    }
    if (count != last - first) return false;
    proven_[id] = {first, last};
    return true;
  }

  std::span<const schedule> schedules_;
  const check_options& options_;
  int size_;
  placement nodes_;
  std::vector<rank_state> ranks_;
  std::vector<term> terms_;
  std::vector<std::array<int, 2>> proven_;  // by term: what covers() has found it to cover
  std::vector<int> runnable_;
  std::size_t crossings_ = 0, crossed_ = 0;
};

}  // namespace

findings check(std::span<const schedule> schedules, std::span<const contract> contracts,
               const check_options& options) {
  if (schedules.size() != contracts.size()) {
    throw std::invalid_argument("upsweep: the checker needs a schedule and a contract per rank");
  }
  const int size = static_cast<int>(schedules.size());
  if (size == 0) return {};
  if (options.nodes != nullptr && options.nodes->ranks() != size) {
    throw std::invalid_argument("upsweep: the checker needs a placement of as many ranks");
  }
  simulation ranks(schedules, options);
  for (int rank = 0; rank < size; ++rank) ranks.start(rank, contracts[rank]);
  ranks.run();
  findings found;
  for (int rank = 0; rank < size; ++rank) ranks.finish(rank, contracts[rank], found);
  return found;
}

}  // namespace upsweep::collectives
