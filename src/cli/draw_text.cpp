// A network for a terminal. Wires run down; a step is a horizontal stroke from its operands.
#include <algorithm>
#include <string_view>
#include <utility>

#include "cli/draw_figure.hpp"

namespace upsweep::cli {
namespace {

using text_row = std::vector<std::string>;  // one character in each cell

// The columns that some steps read and write, joined by one line.
struct stroke {
  std::vector<std::size_t> operands;
  std::vector<std::pair<std::size_t, std::string_view>> nodes;
  std::size_t first = network::absent;
  std::size_t last = 0;

  void reach(std::size_t column) {
    first = std::min(first, column);
    last = std::max(last, column);
  }
};

// Neighbouring steps with the same operands share a stroke.
std::vector<stroke> strokes_of(const figure& fig, std::size_t level) {
  std::vector<stroke> strokes;
  for (const network::step& s : fig.net.steps(level)) {
    std::vector<std::size_t> operands;
    for (const std::size_t from : {s.left, s.right}) {
      if (from != network::absent && from != s.wire) operands.push_back(fig.column(from));
    }
    if (strokes.empty() || operands.empty() || strokes.back().operands != operands) {
      strokes.emplace_back().operands = operands;
    }
    stroke& line = strokes.back();
    line.nodes.emplace_back(fig.column(s.wire), s.combines()                   ? "●"
                                                : fig.value(level + 1, s.wire) ? "○"
                                                                               : "∅");
    line.reach(fig.column(s.wire));
    for (const std::size_t column : operands) line.reach(column);
  }
  return strokes;
}

class text_page {
 public:
  explicit text_page(const figure& fig)
      : fig_(fig), net_(fig.net), pitch_(std::max<std::size_t>(fig.longest_label() + 1, 3)) {}

  std::string draw() && {
    out_ = fig_.caption() + "\n\n";
    print_ends("", [](std::size_t i) { return std::to_string(i); });
    if (fig_.shows_values) print_ends("in", [&](std::size_t i) { return fig_.label(0, i); });
    for (std::size_t level = 0; level < net_.levels(); ++level) print_level(level);
    print("", bare_wires());
    if (fig_.shows_values) {
      print_ends("out", [&](std::size_t i) { return fig_.label(net_.levels(), i); });
    }
    if (net_.wires() > net_.size())
      out_ += "\n● operation  ○ copy  ∅ empty prefix  ┊ scratch wire\n";
    return std::move(out_);
  }

 private:
  static constexpr std::size_t heading_width = 7;

  std::size_t cell(std::size_t column) const { return (column + 1) * pitch_ - 1; }
  text_row blank() const { return text_row(net_.wires() * pitch_, " "); }

  text_row bare_wires() const {
    text_row row = blank();
    for (std::size_t wire = 0; wire < net_.wires(); ++wire) {
      row[cell(fig_.column(wire))] = fig_.is_scratch(wire) ? "┊" : "│";
    }
    return row;
  }

  // Right-aligned on the wire.
  void write(text_row& row, std::size_t wire, const std::string& label) const {
    std::size_t at = cell(fig_.column(wire)) + 1 - label.size();
    for (const char c : label) row[at++] = c;
  }

  void write(text_row& row, const stroke& line) const {
    for (std::size_t at = cell(line.first); at <= cell(line.last); ++at) {
      row[at] = row[at] == " " ? "─" : "┼";
    }
    for (const std::size_t column : line.operands) {
      row[cell(column)] = column == line.first ? "├" : "┤";
    }
    for (const auto& [column, mark] : line.nodes) row[cell(column)] = mark;
  }

  void print(std::string heading, const text_row& row) {
    heading.resize(heading_width, ' ');
    out_ += heading;
    for (const std::string& character : row) out_ += character;
    out_ += '\n';
  }

  template <class Label>
  void print_ends(const std::string& heading, Label label) {
    text_row row = blank();
    for (std::size_t i = 0; i < net_.size(); ++i) write(row, i, label(i));
    print(heading, row);
  }

  void print_level(std::size_t level) {
    // Each stroke goes on the first row with room. All the rows of a level happen at once.
    std::vector<text_row> rows;
    std::vector<std::size_t> ends;
    for (const stroke& line : strokes_of(fig_, level)) {
      std::size_t row = 0;
      while (row < rows.size() && ends[row] >= line.first) ++row;
      rows.resize(std::max(rows.size(), row + 1), bare_wires());
      ends.resize(rows.size());
      write(rows[row], line);
      ends[row] = line.last;
    }
    if (fig_.shows_values) {
      text_row& sums = rows.emplace_back(bare_wires());
      for (const network::step& s : net_.steps(level)) {
        write(sums, s.wire, fig_.label(level + 1, s.wire));
      }
    }
    print("", bare_wires());
    std::string heading = std::to_string(level) + " " + sweep_name(net_.sweep_of(level));
    for (const text_row& row : rows) print(std::exchange(heading, ""), row);
  }

  const figure& fig_;
  const network& net_;
  std::size_t pitch_;
  std::string out_;
};

}  // namespace

std::string draw_text(const figure& fig) { return text_page(fig).draw(); }

}  // namespace upsweep::cli
