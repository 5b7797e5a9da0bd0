// The command line of `upsweep-mpi`. CLI11 is slow to compile, so only this file includes it: each
// subcommand fills a plain struct and hands it to a function in a file of its own.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "cli/mpi/command.hpp"
#include "cli/mpi/subcommands.hpp"
#include "cli/scan/arguments.hpp"

namespace upsweep::cli {
namespace {

void add_scan(CLI::App& app, mpi::communicator& world) {
  const auto options = std::make_shared<scan_options>();
  auto* command = app.add_subcommand("scan", "Scan a .npy file, each rank doing its own part");
  command->add_option("input", options->input, "A .npy file that every rank can read")->required();
  command->add_option("-o,--output", options->output, "A file that every rank can write")
      ->required();
  add_scan_options(*command, *options);
  command
      ->add_option_function<int>(
          "-j,--threads", [options](int count) { options->limit = threads(count); },
          "Use at most this many threads on each rank (default: every core that it may use, within "
          "its CPU quota)")
      ->check(CLI::PositiveNumber);
  command->callback([options, &world] { run_file_scan(world, *options); });
}

void add_bench(CLI::App& app, mpi::communicator& world) {
  const auto options = std::make_shared<bench_options>();
  const CLI::AsSizeValue size(/*kb_is_1000=*/false);
  auto* command = app.add_subcommand("bench", "Time collectives beside the host MPI's own");
  command->add_option("collectives", options->collectives, "Such as allreduce; all by default");
  const auto add_list = [&](const char* name, auto& values, const char* help) {
    return command->add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
  };
  add_list("-a,--algorithm", options->algorithms, "Names, auto (the default) or all");
  add_list("--segment", options->segment_bytes, "Segment sizes to try with named algorithms")
      ->transform(size);
  add_list("--message", options->message_bytes, "Longest messages to try with named algorithms")
      ->transform(size);
  command->add_option("--min", options->min_bytes, "The shortest block; 8 B by default")
      ->transform(size);
  command->add_option("--max", options->max_bytes, "The longest block; 16 MiB by default")
      ->transform(size);
  command->add_option("--ms", options->milliseconds, "Milliseconds for each figure; 30 by default")
      ->check(CLI::Range(0.0, 1e6));
  command->callback([options, &world] { run_bench(world, *options); });
}

void add_tune(CLI::App& app, mpi::communicator& world) {
  const auto options = std::make_shared<tune_options>();
  auto* command =
      app.add_subcommand("tune", "Time the algorithms here, and write a table for UPSWEEP_TUNING");
  command->add_option("collectives", options->collectives, "Such as allreduce; all by default");
  command->add_option("-o,--output", options->output, "The JSON file that rank 0 writes")
      ->required();
  command
      ->add_option("--ranks", options->ranks,
                   "Communicator sizes; by default the job's, and the powers of two below it")
      ->delimiter(',')
      ->allow_extra_args(false);
  command->add_option("--max", options->max_bytes, "The longest block; 4 MiB by default")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false));
  command->add_option("--ms", options->milliseconds, "Milliseconds for each figure; 10 by default")
      ->check(CLI::Range(0.0, 1e6));
  command->callback([options, &world] { run_tune(world, *options); });
}

void add_algorithms(CLI::App& app, mpi::communicator& world) {
  app.add_subcommand("algorithms", "List the algorithms, and the rules that choose among them")
      ->callback([&world] {
        if (world.rank() != 0) return;
        for (const auto kind : collectives::all_collectives) {
          std::cout << name_of(kind) << ':';
          for (const auto* method : all_algorithms(kind)) std::cout << ' ' << method->name;
          std::cout << '\n';
        }
        std::cout << "\nThe first rule that fits a call decides it:\n"
                  << world.selection().describe();
      });
}

#ifdef UPSWEEP_CLI_PNG
void add_composite(CLI::App& app, mpi::communicator& world) {
  const auto options = std::make_shared<composite_options>();
  auto* command = app.add_subcommand("composite", "Lay PNG files of one size over each other");
  command->add_option("layers", options->layers, "The files, the nearest first")->required();
  command->add_option("-o,--output", options->output, "The PNG file to write")->required();
  command->add_option("--background", options->background, "A colour: RRGGBB or RRGGBBAA");
  command->add_option("--schedule", options->schedule,
                      "gmpl (the default), improved-ds, binary-swap, direct-send or radix-k[:4,3]");
  command->callback([options, &world] { run_composite(world, *options); });
}
#endif

int run_command(int argc, char** argv, mpi::communicator& world) {
  CLI::App app("Scans and collectives across MPI ranks. Start it with mpirun.", "upsweep-mpi");
  app.set_version_flag("--version", "upsweep-mpi " UPSWEEP_CLI_VERSION);
  app.require_subcommand(0, 1);
  add_scan(app, world);
  add_bench(app, world);
  add_tune(app, world);
  add_algorithms(app, world);
#ifdef UPSWEEP_CLI_PNG
  add_composite(app, world);
#endif

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::CallForHelp();
  } catch (const CLI::ParseError& error) {
    if (world.rank() == 0) app.exit(error);
    return error.get_exit_code() == 0 ? 0 : 2;
  } catch (const reported_failure&) {
    return 1;
  }
  return 0;
}

}  // namespace
}  // namespace upsweep::cli

int main(int argc, char** argv) {
  int provided = 0, rank = 0, status = 1;
  // Any support for threads adds locks to Open MPI's calls, which would blur a comparison of them.
  const std::string_view command = argc > 1 ? argv[1] : "";
  const bool times = command == "bench" || command == "tune";
  MPI_Init_thread(&argc, &argv, times ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::optional<upsweep::mpi::communicator> world;
  try {
    status = upsweep::cli::run_command(argc, argv, world.emplace(MPI_COMM_WORLD));
  } catch (const std::exception& error) {
    // A bad tuning file stops every rank from making the communicator, with the same message.
    const bool everywhere = !world && dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
    if (!everywhere || rank == 0) upsweep::cli::report(error, rank);
    if (!everywhere) MPI_Abort(MPI_COMM_WORLD, 1);
  }
  world.reset();
  MPI_Finalize();
  return status;
}
