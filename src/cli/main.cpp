// The command line of `upsweep`. CLI11 is slow to compile, so only this file includes it: each
// subcommand fills a plain struct and hands it to a function in another file.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <exception>
#include <memory>

#include "cli/draw.hpp"
#include "cli/io/message.hpp"
#include "cli/io/output_file.hpp"
#include "cli/scan/arguments.hpp"
#include "cli/text/number.hpp"

namespace upsweep::cli {
namespace {

/// "3:", ":40" or "3:40".
line_range parse_lines(const std::string& text) {
  const std::size_t colon = text.find(':');
  const auto parse = [](std::string_view digits, std::uint64_t& line) {
    return digits.empty() || (parse_whole(digits, line) == std::errc() && line > 0);
  };
  line_range lines;
  if (colon == text.npos || !parse(text.substr(0, colon), lines.first) ||
      !parse(text.substr(colon + 1), lines.last) || lines.last < lines.first) {
    throw CLI::ValidationError("--lines", "write FIRST:LAST, FIRST: or :LAST, counting from 1");
  }
  return lines;
}

/// An option that takes one of `marks`, as itself or by its name.
void add_mark(CLI::App& scan, const std::string& name, char& chosen,
              const std::vector<std::pair<std::string, char>>& marks, const std::string& help) {
  std::string names;
  for (const auto& mark : marks) names.append(names.empty() ? "" : ", ").append(mark.first);
  const auto choose = [name, &chosen, marks, names](const std::string& text) {
    for (const auto& [word, mark] : marks) {
      if (text == word || text == std::string(1, mark)) chosen = mark;
    }
    if (chosen == 0) throw CLI::ValidationError(name, "choose from " + names);
  };
  scan.add_option_function<std::string>(name, choose, help + ": " + names);
}

void add_text_options(CLI::App& scan, text_options& text) {
  CLI::Option* values = scan.add_option_function<std::string>(
      "--column", [&text](const std::string& column) { text.column = column; },
      "The column of a table to scan: its name, or its number from 1");
  scan.add_option_function<std::string>(
          "--by", [&text](const std::string& column) { text.by = column; },
          "Keep a result for each group of rows that have the same text in this column")
      ->needs(values)
      ->excludes("--axis");
  add_mark(scan, "--separator", text.separator,
           {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}},
           "What is between cells, where the text leaves doubt");
  add_mark(scan, "--decimal", text.decimal, {{"point", '.'}, {"comma", ','}},
           "The decimal mark, where the text leaves doubt");
  scan.add_option_function<std::string>(
      "--lines", [&text](const std::string& lines) { text.lines = parse_lines(lines); },
      "Read only these lines of a text, as in 3:40, 3: or :40");
}

void add_scan(CLI::App& app) {
  const auto options = std::make_shared<scan_options>();
  CLI::App& scan = *app.add_subcommand("scan", "Running sums, products or extremes of an array");
  scan.add_option("input", options->input,
                  "A .npy, raw, text, CSV or TSV file (default: standard input)");
  scan.add_option("-o,--output", options->output, "Where to write (default: standard output)");
  add_scan_options(scan, *options);
  scan.add_option_function<int>(
      "--axis", [options](int axis) { options->axis = axis; },
      "The axis to scan along (default: all values, row by row)");
  add_text_options(scan, options->text);
  CLI::Option* type = scan.add_option("--dtype", options->raw_dtype,
                                      "Read raw binary of this type: " + dtype_names());
  scan.add_flag("--raw", options->surely_raw,
                "Do so even if the input looks like text or an archive")
      ->needs(type);
  scan.add_option_function<int>(
      "-j,--threads", [options](int count) { options->limit = threads(count); },
      "Use at most this many threads (default: every core that it may use, within its CPU quota)");
  scan.footer(
      "Examples:\n"
      "  seq 5 | upsweep scan\n"
      "  upsweep scan ledger.csv --column amount\n"
      "  upsweep scan ledger.csv --column amount --by account\n"
      "  upsweep scan in.npy -o out.npy\n"
      "  upsweep scan image.npy --axis 0 --op max -o out.npy\n"
      "  upsweep scan counts.bin --dtype uint32 --exclusive -o offsets.npy");
  scan.callback([options] { run_scan(*options); });
}

void add_draw(CLI::App& app) {
  const auto options = std::make_shared<draw_options>();
  CLI::App& draw = *app.add_subcommand("draw", "Draw a prefix network, or list them");
  draw.add_option("name", options->name, "The network (default: list the networks)");
  draw.add_option("n", options->size, "How many inputs (default: 16, or one for each value)");
  draw.add_option("-o,--output", options->output, "Where to write (default: standard output)");
  draw.add_option(
      "--format", options->format,
      "svg, text or json (default: by the output's name; text on a terminal; else svg)");
  const CLI::Option* values = draw.add_option("--values", options->values,
                                              "Show the sums of these inputs (default: 1 to N)")
                                  ->expected(0, -1)
                                  ->delimiter(',');
  draw.footer(
      "Examples:\n"
      "  upsweep draw brent-kung 16 -o network.svg\n"
      "  upsweep draw two-pass --values 3,1,7,0,4,1,6,3");
  draw.callback([options, values] {
    options->shows_values = values->count() > 0;
    run_draw(*options);
  });
}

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

int run(int argc, char** argv) {
  CLI::App app("Prefix scans at memory speed, with the same bits everywhere", "upsweep");
  app.set_version_flag("--version", "upsweep " UPSWEEP_CLI_VERSION);
  app.require_subcommand(0, 1);
  add_scan(app);
  add_draw(app);
  app.add_subcommand("info", "Show the version, instruction set and threads in use")
      ->callback(run_info);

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
  } catch (const std::exception& error) {
    upsweep::cli::report(error);
  }
  return 1;
}
