#include "cli/info.hpp"

#include <string>

#include <upsweep/parallel/threads.hpp>
#include <upsweep/simd/isa.hpp>

#include "cli/io/output_file.hpp"

namespace upsweep::cli {

void run_info() {
  std::string text = "version: " UPSWEEP_CLI_VERSION "\ninstruction set: ";
  text += isa_name(active_isa());
  text += "\navailable:";
  for (const isa set : supported_isas()) text.append(" ").append(isa_name(set));
  text += "\nthreads: " + std::to_string(threads().count()) + "\n";

  output_file out("-");
  out.write(text);
  out.commit();
}

}  // namespace upsweep::cli
