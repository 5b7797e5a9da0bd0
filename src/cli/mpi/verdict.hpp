// From the times of algorithms to the rules that choose among them.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include <upsweep/collectives/selection.hpp>

namespace upsweep::cli {

/// The seconds that each of some choices takes on blocks of a number of bytes.
using choice_timer =
    std::function<std::vector<double>(std::span<const collectives::choice>, std::size_t)>;

/// Rules for `min_ranks` to `ranks` ranks, from times on `ranks` at 8, 16, 32, ... up to
/// `max_bytes`. There is one only where it beats the default clearly, in two measurements. They
/// are for one node if the times are from `nodes` = 1, and otherwise for several.
std::vector<collectives::rule> better_rules(collectives::collective kind, int min_ranks, int ranks,
                                            int nodes, std::size_t max_bytes,
                                            const choice_timer& time);

}  // namespace upsweep::cli
