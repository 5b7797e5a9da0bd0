// The sort-last compositing methods: direct send, binary swap, radix-k, ImprovedDS and GMPL.
// On N ranks and W pixels every method but a folded binary swap sends (N - 1) W / N pixels from
// each rank. With factors p, that takes the sum of p - 1 messages for each band.
#include <algorithm>
#include <bit>
#include <charconv>
#include <iterator>
#include <stdexcept>

#include <upsweep/compositing/method.hpp>

namespace upsweep::compositing {
namespace {

using factor_list = std::vector<int>;

/// The largest first, as in GMPL's published example.
factor_list prime_factors(int n) {
  factor_list primes;
  for (int p = 2; p <= n / p; ++p) {
    for (; n % p == 0; n /= p) primes.push_back(p);
  }
  if (n > 1) primes.push_back(n);
  std::ranges::reverse(primes);
  return primes;
}

factor_list one_factor(int n) { return n > 1 ? factor_list{n} : factor_list{}; }

factor_list halvings(int n) {
  return prime_factors(static_cast<int>(std::bit_floor(static_cast<unsigned>(n))));
}

factor_list radix_factors(int n) {
  constexpr int preferred_radix = 8;  // IceT's default
  factor_list factors;
  for (const int prime : prime_factors(n)) {
    const auto room = std::ranges::find_if(
        factors, [prime](int factor) { return factor <= preferred_radix / prime; });
    if (room == factors.end()) {
      factors.push_back(prime);
    } else {
      *room *= prime;
    }
  }
  return factors;
}

struct method_entry {
  std::string_view name;
  exchange kind;
  factor_list (*factors)(int ranks);
  bool takes_factors = false;
};

constexpr method_entry method_table[] = {
    {"gmpl", exchange::ordered_ring, prime_factors, true},
    {"improved-ds", exchange::ordered_ring, one_factor},
    {"binary-swap", exchange::direct, halvings},
    {"direct-send", exchange::direct, one_factor},
    {"radix-k", exchange::direct, radix_factors, true},
};

constexpr std::string_view default_method = "gmpl";

[[noreturn]] void refuse_method(std::string_view name, const std::string& why) {
  throw std::invalid_argument("upsweep: the compositing schedule '" + std::string(name) + "' " +
                              why);
}

const method_entry& entry_for(std::string_view name) {
  std::string known = "auto";
  for (const method_entry& entry : method_table) {
    if (entry.name == name) return entry;
    known.append(", ").append(entry.name);
  }
  refuse_method(name, "is none of " + known);
}

/// The factors that follow the colon at name[colon].
factor_list chosen_factors(std::string_view name, std::size_t colon, int ranks) {
  factor_list factors;
  int rest = ranks;
  for (const char *at = name.data() + colon, *end = name.data() + name.size(); at != end;) {
    int factor = 0;
    at = std::from_chars(at + 1, end, factor).ptr;
    if (factor < 1 || (at != end && *at != ',')) {
      refuse_method(name, "needs positive factors with commas between, as in radix-k:4,3");
    }
    rest = rest % factor == 0 ? rest / factor : 0;
    if (factor > 1) factors.push_back(factor);
  }
  if (rest != 1) {
    refuse_method(name, "needs factors whose product is the rank count, " + std::to_string(ranks));
  }
  return factors;
}

}  // namespace

int group::ring_steps() const {
  return kind == exchange::direct ? 0 : std::min(size / 2 + 1, size - 1);
}

int group::subimage_of(int member) const {
  // ImprovedDS's formula is a permutation only for odd sizes, and for 2, where it is the identity.
  if (kind == exchange::direct || size % 2 == 0) return member;
  return static_cast<int>(((member + 1LL) * (size / 2) + 1) % size);
}

transfer group::sent_by(int member, int step) const {
  const int ring = ring_steps(), next = member + 1;
  if (step >= ring) {
    const int owner = (member - (step - ring + 1) + size) % size;
    return {owner, owner, member, next};
  }
  const int owner = (member + ring - step) % size;
  if (kind == exchange::plain_ring) return {next % size, owner, member - step, next};
  return {next == size ? owner : next, owner, std::max(0, member - step), next};
}

std::array<int, 2> group::senders_to(int member, int step) const {
  const int ring = ring_steps(), farthest = size - 1;
  if (step >= ring) return {(member + step - ring + 1) % size, -1};
  if (kind == exchange::plain_ring) return {(member + farthest) % size, -1};
  return {member - 1, sent_by(farthest, step).to == member ? farthest : -1};
}

method::method(std::string_view name, int ranks) : ranks_(ranks) {
  if (ranks < 1) refuse_method(name, "needs at least one rank");
  if (name == "auto") name = default_method;
  const std::size_t colon = name.find(':');
  const method_entry& entry = entry_for(name.substr(0, colon));
  const bool chosen = colon != std::string_view::npos;
  if (chosen && !entry.takes_factors) refuse_method(name, "takes no factors");

  name_ = entry.name;
  kind_ = entry.kind;
  factors_ = chosen ? chosen_factors(name, colon, ranks) : entry.factors(ranks);
  for (const int factor : factors_) {
    if (entry.takes_factors) name_.append(pieces_ == 1 ? ":" : ",").append(std::to_string(factor));
    pieces_ *= factor;
  }
}

std::span<const std::string_view> method::names() {
  static constexpr auto all = [] {
    std::array<std::string_view, std::size(method_table)> list;
    for (std::size_t i = 0; i < list.size(); ++i) list[i] = method_table[i].name;
    return list;
  }();
  return all;
}

group method::group_in(std::size_t round, bool commutes) const {
  return {factors_[round],
          commutes && kind_ == exchange::ordered_ring ? exchange::plain_ring : kind_};
}

std::optional<int> method::survivor_at(int position) const {
  const int pairs = ranks_ - pieces_;
  if (position >= 2 * pairs) return position - pairs;
  if (position % 2 == 0) return position / 2;
  return std::nullopt;
}

int method::position_of(int survivor) const {
  return survivor + std::min(survivor, ranks_ - pieces_);
}

int method::piece_of(int survivor) const {
  int piece = 0;
  for (std::size_t round = 0; round < factors_.size(); ++round) {
    const int size = factors_[round];
    piece = piece * size + group_in(round).subimage_of(survivor % size);
    survivor /= size;
  }
  return piece;
}

}  // namespace upsweep::compositing
