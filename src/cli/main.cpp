// The command line of `upsweep`. CLI11 is slow to compile, so only this file includes it: each
// subcommand fills a plain struct and hands it to a function in another file.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <exception>
#include <new>

#include "cli/info.hpp"
#include "cli/io/message.hpp"

namespace upsweep::cli {
namespace {

void add_info(CLI::App& app) {
  app.add_subcommand("info", "Show the version, instruction set and threads in use")
      ->callback(run_info);
}

int run(int argc, char** argv) {
  CLI::App app("Prefix scans at memory speed, with the same bits everywhere", "upsweep");
  app.set_version_flag("--version", "upsweep " UPSWEEP_CLI_VERSION);
  app.require_subcommand(0, 1);
  add_info(app);

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::CallForHelp();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return 0;
}

}  // namespace
}  // namespace upsweep::cli

int main(int argc, char** argv) {
  try {
    return upsweep::cli::run(argc, argv);
  } catch (const std::bad_alloc&) {
    upsweep::cli::tell("out of memory");
  } catch (const std::exception& error) {
    upsweep::cli::tell(error.what());
  }
  return 1;
}
