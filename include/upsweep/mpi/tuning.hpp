// Tuning files: rules for the selection table, as JSON. A communicator reads the one that
// UPSWEEP_TUNING names; these calls are for programs that keep or make their own.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <upsweep/collectives/selection.hpp>

namespace upsweep::mpi {

/// The default table, with the rules in the text of a tuning file ahead of its own. Throws
/// std::invalid_argument, which names the rule and the field at fault.
[[nodiscard]] collectives::selection parse_tuning(std::string_view json);

/// The text of a tuning file, a rule to a line. `note` is for the people who read it. Throws
/// std::invalid_argument for a rule that parse_tuning() would refuse.
[[nodiscard]] std::string format_tuning(std::span<const collectives::rule> rules,
                                        std::string_view note = {});

}  // namespace upsweep::mpi
