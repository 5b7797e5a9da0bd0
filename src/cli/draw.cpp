#include "cli/draw.hpp"

#include <unistd.h>

#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string_view>

#include "cli/draw_figure.hpp"
#include "cli/io/format.hpp"
#include "cli/io/message.hpp"
#include "cli/io/output_file.hpp"
#include "cli/text/number.hpp"

namespace upsweep::cli {
namespace {

struct drawing_format {
  std::string_view name;
  std::string_view extension;
  std::size_t most_inputs;  // past which nobody could read it, on a screen or in an editor
  std::string (*draw)(const figure&);
};

constexpr std::array<drawing_format, 3> drawing_formats{{{"svg", "svg", 256, draw_svg},
                                                         {"text", "txt", 64, draw_text},
                                                         {"json", "json", 1024, draw_json}}};

constexpr std::size_t default_inputs = 16;

const drawing_format& format_for(const draw_options& options) {
  const bool to_terminal = options.output == "-" && isatty(STDOUT_FILENO) != 0;
  const std::string name = options.format.empty() && to_terminal ? "text" : options.format;
  const std::string extension = extension_of(options.output);
  for (const drawing_format& format : drawing_formats) {
    if (name.empty() ? extension == format.extension : name == format.name) {
      return format;
    }
  }
  if (!name.empty()) fail("--format", excerpt(name) + " is not svg, text or json");
  if (!extension.empty()) {
    fail(excerpt(options.output), "name it .svg, .txt or .json, or give --format");
  }
  return drawing_formats.front();
}

// The values that were typed: none for a bare --values, which arrives as one empty string.
std::vector<double> typed_values(const std::vector<std::string>& words) {
  std::vector<double> values;
  if (words.size() == 1 && words.front().empty()) return values;
  double magnitude = 0;
  for (const std::string& word : words) {
    double& value = values.emplace_back();
    if (parse_whole(without_plus(word), value) != std::errc() || !std::isfinite(value)) {
      fail("--values", excerpt(word) + " is not a finite number");
    }
    if (is_rounded_integer(word, value)) {
      fail("--values", excerpt(word) + " would be rounded; add '.0' to it to allow that");
    }
    magnitude += std::fabs(value);
  }
  if (!std::isfinite(magnitude)) fail("--values", "their sums would overflow");
  return values;
}

std::size_t input_count(const std::string& word, const drawing_format& format) {
  std::size_t n = 0;
  const std::errc error = parse_whole(word, n);
  const bool huge = error == std::errc::result_out_of_range;
  if (error == std::errc::invalid_argument || (n == 0 && !huge)) {
    fail("N", excerpt(word) + " is not a positive whole number");
  }
  if (huge || n > format.most_inputs) {
    fail("N", excerpt(word) + " is too large to draw as " + std::string(format.name) +
                  "; the limit is " + std::to_string(format.most_inputs));
  }
  return n;
}

std::string network_list() {
  constexpr std::size_t name_column = 16;
  std::string list;
  for (const auto& entry : network::catalogue()) {
    list.append(entry.name).append(name_column - entry.name.size(), ' ');
    list.append(entry.summary).append("\n");
  }
  return list;
}

std::string drawing(const draw_options& options) {
  const drawing_format& format = format_for(options);
  std::vector<double> values = typed_values(options.values);
  const std::size_t implied = values.empty() ? default_inputs : values.size();
  const std::size_t n =
      input_count(options.size.empty() ? std::to_string(implied) : options.size, format);
  const network net(options.name, n);
  if (options.shows_values && values.empty()) {
    values.resize(n);
    std::iota(values.begin(), values.end(), 1.0);
  }
  if (options.shows_values && values.size() != n) {
    fail("--values", std::to_string(values.size()) + " given for " + std::to_string(n) + " inputs");
  }
  return format.draw(figure(net, values));
}

}  // namespace

void run_draw(const draw_options& options) {
  const bool lists = options.name.empty();
  if (lists && (options.shows_values || options.output != "-" || !options.format.empty())) {
    fail("draw", "name a network first, as in `upsweep draw brent-kung 8 --values`");
  }
  const std::string text = lists ? network_list() : drawing(options);
  output_file out(options.output);
  out.write(text);
  out.commit();
}

}  // namespace upsweep::cli
