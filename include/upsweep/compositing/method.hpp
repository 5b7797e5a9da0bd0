// Who sends which subimage to whom: the compositing methods, as arithmetic on depth positions.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace upsweep::compositing {

/// How the members of a group trade subimages.
enum class exchange {
  direct,        ///< every subimage goes straight to its owner, all at once
  plain_ring,    ///< ImprovedDS, for operators that commute
  ordered_ring,  ///< ImprovedDS with the ring cut between the farthest member and the nearest
};

/// The subimage that ends with member `owner`, blended from members [first, last), goes to `to`.
/// In the plain ring `first` may be negative, and counts from the end.
struct transfer {
  int to = 0, owner = 0, first = 0, last = 0;
};

/// `size` members, numbered by depth. Each cuts what it holds into `size` subimages, sends one at
/// each of `size - 1` steps, and ends with one that is blended from all members.
struct group {
  int size = 1;
  exchange kind = exchange::direct;

  /// The steps that pass subimages to the next member. Later ones send them to their owners.
  [[nodiscard]] int ring_steps() const;
  /// The subimage that `member` ends with.
  [[nodiscard]] int subimage_of(int member) const;
  [[nodiscard]] transfer sent_by(int member, int step) const;
  /// Who sends to `member` at `step`. There are at most two, and -1 stands for nobody.
  [[nodiscard]] std::array<int, 2> senders_to(int member, int step) const;
};

/// A method on a number of ranks: a round of groups for each factor of the number of pieces.
class method {
 public:
  /// `name` is one of names(), or "auto". "gmpl" and "radix-k" may be followed by factors of
  /// `ranks`, as in "radix-k:4,3". Throws std::invalid_argument otherwise.
  method(std::string_view name, int ranks);

  static std::span<const std::string_view> names();

  /// A name that gives this method again, with its factors.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] std::span<const int> factors() const { return factors_; }
  [[nodiscard]] group group_in(std::size_t round, bool commutes = false) const;

  /// How many ranks end with a piece of the picture. Binary swap first folds neighbours together
  /// until a power of two is left; every other method uses all ranks.
  [[nodiscard]] int pieces() const { return pieces_; }

  /// The number of `position` among those that are left after folding, and the way back.
  [[nodiscard]] std::optional<int> survivor_at(int position) const;
  [[nodiscard]] int position_of(int survivor) const;

  /// The piece that a survivor ends with.
  [[nodiscard]] int piece_of(int survivor) const;

 private:
  std::string name_;
  int ranks_, pieces_ = 1;
  exchange kind_ = exchange::direct;
  std::vector<int> factors_;
};

}  // namespace upsweep::compositing
