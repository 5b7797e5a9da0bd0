// `upsweep scan`.
#pragma once

#include <optional>
#include <string>

#include <upsweep/parallel/threads.hpp>
#include <upsweep/simd/isa.hpp>

#include "cli/io/dtype.hpp"
#include "cli/io/message.hpp"
#include "cli/text/options.hpp"

namespace upsweep::cli {

struct scan_options {
  std::string input = "-";
  std::string output = "-";
  std::string op = "sum";  ///< one of operator_names()
  std::string raw_dtype;   ///< empty unless the input is raw binary
  std::string format;      ///< "npy", "raw", "text", or empty to choose
  text_options text;
  std::optional<int> axis;
  bool surely_raw = false;  ///< whatever the input looks like
  bool exclusive = false;
  bool reverse = false;
  threads limit;
};

void run_scan(const scan_options& options);

/// Reports bad settings in the environment first, and whatever the size of the input.
inline void check_environment(const scan_options& options) {
  static_cast<void>(active_isa());
  static_cast<void>(options.limit.count());
}

inline void warn_of_overflow(const std::string& file, const scan_options& options, dtype result) {
  tell(file + ": warning: the " + options.op + " overflows " + result.name() +
       " and has wrapped around");
}

}  // namespace upsweep::cli
