// The options that `upsweep scan` and `upsweep-mpi scan` share. Only a main.cpp includes this.
#pragma once

#include <CLI/App.hpp>
#include <string>
#include <vector>

#include <upsweep/operators/catalogue.hpp>

#include "cli/io/dtype.hpp"
#include "cli/scan/command.hpp"

namespace upsweep::cli {

/// The names and aliases of the operators that take some type of a file.
inline std::vector<std::string> operator_names() {
  std::vector<std::string> all;
  detail::for_each_operator([&]<class Op>(Op, detail::operator_names names) {
    constexpr bool offered = std::apply(
        []<class... E>(detail::element<E>...) {
          return ((storable<E> && detail::defined_on<Op, E>) || ...);
        },
        detail::element_catalogue);
    if (offered) all.insert(all.end(), names.begin(), names.end());
  });
  return all;
}

inline void add_scan_options(CLI::App& scan, scan_options& options) {
  scan.add_option("--op", options.op, "The operator (default: sum)")
      ->check(CLI::IsMember(operator_names()));
  scan.add_flag("-e,--exclusive", options.exclusive, "Leave each value out of its own result");
  scan.add_flag("-r,--reverse", options.reverse, "Scan from the last value to the first");
  scan.add_option("--format", options.format, "What to write (default: by the output's name)")
      ->check(CLI::IsMember(std::vector<std::string>{"npy", "raw", "text"}));
}

}  // namespace upsweep::cli
