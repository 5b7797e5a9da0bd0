// A prefix network as data: levels of independent steps, each reading the level before.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace upsweep {

namespace networks {
class rule;
}

/// Wires 0 to size() - 1 start as the inputs and end as the outputs. Any further wires are scratch
/// and start absent. A wire with no step in a level keeps its value. Copying a network is O(1).
class network {
 public:
  /// In place of a wire: the empty prefix.
  static constexpr std::size_t absent = static_cast<std::size_t>(-1);

  /// `wire` becomes op(`left`, `right`), both read from the level before. If one is absent the
  /// step copies the other, and if both are it leaves `wire` absent.
  struct step {
    std::size_t wire = 0;
    std::size_t left = absent;
    std::size_t right = absent;

    [[nodiscard]] bool combines() const { return left != absent && right != absent; }
    friend bool operator==(const step&, const step&) = default;
  };

  /// The pass that a level belongs to, in networks that have two.
  enum class sweep { none, up, down };

  struct catalogue_entry {
    std::string_view name;
    std::string_view summary;
  };

  /// The built-in networks.
  static std::vector<catalogue_entry> catalogue();

  /// A built-in network on `n` inputs, in O(1): its steps are computed on demand.
  /// Throws std::invalid_argument if the name is unknown or `n` is over 2^62.
  network(std::string_view name, std::size_t n);

  /// A network of your own, with `scratch` wires after its `n` inputs. Throws
  /// std::invalid_argument if a step names no such wire, or a level writes one twice.
  /// check() says whether it is a scan.
  network(std::string name, std::size_t n, std::vector<std::vector<step>> levels,
          std::size_t scratch = 0);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool built_in() const { return built_in_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t wires() const;
  [[nodiscard]] std::size_t levels() const;

  // The calls that take a level throw std::out_of_range if there is no such level.

  [[nodiscard]] sweep sweep_of(std::size_t level) const;
  [[nodiscard]] std::size_t step_count(std::size_t level) const;

  /// The steps of `level`, in wire order. None reads a wire that is absent at the time.
  [[nodiscard]] std::vector<step> steps(std::size_t level) const;

  /// Fills `out` with the steps of `level` from number `first` on, which must exist.
  void steps(std::size_t level, std::size_t first, std::span<step> out) const;

  /// The step of `level` that writes `wire`, if any. O(log n).
  [[nodiscard]] std::optional<step> step_on(std::size_t level, std::size_t wire) const;

  /// The other wires whose steps in `level` read `wire`, in order. O(log n) plus their number; for
  /// two-pass and networks of your own, O(steps in the level).
  [[nodiscard]] std::vector<std::size_t> readers(std::size_t level, std::size_t wire) const;

  /// Whether some step of `level` may read a wire that another of them writes.
  [[nodiscard]] bool needs_buffer(std::size_t level) const;

  // These three take O(steps) time and O(wires) memory.

  /// The longest chain of operations from an input to an output.
  [[nodiscard]] std::size_t depth() const;
  /// How often the operator is applied.
  [[nodiscard]] std::size_t operations() const;
  /// The most wires that take one wire's value in one level, that wire included.
  [[nodiscard]] std::size_t fan_out() const;

  /// Calls `visit(step)` on each step of `level`, in wire order, in O(1) memory.
  template <class Visit>
  void for_each_step(std::size_t level, Visit visit) const {
    for (std::size_t k = 0, count = step_count(level); k < count; ++k) visit(step_at(level, k));
  }

 private:
  [[nodiscard]] const networks::rule& rule_for(std::size_t level) const;
  [[nodiscard]] step step_at(std::size_t level, std::size_t k) const;

  std::string name_;
  std::size_t size_;
  bool built_in_ = false;
  std::shared_ptr<const networks::rule> rule_;
};

/// The outcome of check(): true for a scan, and otherwise false with the reason.
struct network_verdict {
  std::string fault;
  explicit operator bool() const { return fault.empty(); }
};

/// Proves that output i is inputs 0..i in order under any associative operator, by running the
/// network on intervals of inputs in place of values. O(steps).
[[nodiscard]] network_verdict check(const network& net);

}  // namespace upsweep
