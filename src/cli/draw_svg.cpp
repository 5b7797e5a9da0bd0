// A network as SVG. Time runs down the page. All its text is a number or upsweep's own wording,
// so none needs escaping.
#include <algorithm>
#include <sstream>
#include <string_view>

#include "cli/draw_figure.hpp"

namespace upsweep::cli {
namespace {

// The background is clear, so every colour is a mid-tone, with a contrast of 4:1 or more against
// both white and near-black. Blue and orange stay apart for colour-blind readers.
constexpr std::string_view grey = "#727b86";

std::string_view colour_of(network::sweep pass) {
  return pass == network::sweep::up     ? "#2b76dd"
         : pass == network::sweep::down ? "#cc5a0a"
                                        : "#138a73";
}

class svg_page {
 public:
  explicit svg_page(const figure& fig)
      : fig_(fig),
        net_(fig.net),
        node_height_(fig.shows_values ? 22 : 14),
        node_width_(std::max(node_height_, fig.longest_label() * glyph + 10)),
        pitch_(std::max<std::size_t>(node_width_ + 10, net_.wires() > net_.size() ? 24 : 36)),
        // Long edges need taller rows to stay apart.
        row_height_(node_height_ + (net_.operations() < net_.size() ? 16 : 26 + net_.size() / 2)) {}

  std::string draw() && {
    const std::string caption = fig_.caption();
    const std::size_t width = 2 * margin + std::max({net_.wires() * pitch_, caption.size() * glyph,
                                                     legend_entries * legend_pitch});
    const std::size_t legend_y = y(net_.levels() + 1) + 36;
    const std::size_t height = legend_y + margin + 8;
    out_ << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='" << height
         << "' viewBox='0 0 " << width << ' ' << height << "' role='img' font-size='12'"
         << " font-family='Helvetica, Arial, sans-serif' text-anchor='middle'>\n"
         << "<title>" << caption << "</title>\n";
    text(margin, margin + 4, caption, grey,
         " text-anchor='start' font-size='14' font-weight='bold'");
    draw_wires();
    for (std::size_t level = 0; level < net_.levels(); ++level) draw_edges(level);
    for (std::size_t level = 0; level < net_.levels(); ++level) draw_nodes(level);
    draw_ends();
    draw_legend(legend_y);
    out_ << "</svg>\n";
    return std::move(out_).str();
  }

 private:
  static constexpr std::size_t margin = 16;
  static constexpr std::size_t glyph = 8;  // a generous width for one character
  static constexpr std::size_t legend_entries = 4;
  static constexpr std::size_t legend_pitch = 112;

  enum class shape { combine, copy, absent, end };

  std::size_t x(std::size_t wire) const { return margin + fig_.column(wire) * pitch_ + pitch_ / 2; }
  std::size_t y(std::size_t levels) const { return 72 + levels * row_height_; }

  void text(std::size_t at_x, std::size_t at_y, std::string_view words, std::string_view colour,
            std::string_view style = "") {
    out_ << "<text x='" << at_x << "' y='" << at_y + 4 << "' fill='" << colour << "'" << style
         << ">" << words << "</text>\n";
  }

  // Solid, so that it hides the lines that meet at its centre on any background.
  void node(std::size_t at_x, std::size_t at_y, std::size_t width, std::size_t height, shape kind,
            std::string_view colour, std::string_view label = "") {
    const bool hollow = kind == shape::copy || kind == shape::absent;
    out_ << "<rect x='" << at_x - width / 2 << "' y='" << at_y - height / 2 << "' width='" << width
         << "' height='" << height << "' rx='" << (kind == shape::end ? 2 : height / 2)
         << "' fill='" << (hollow ? "#fff" : colour) << "' stroke='" << colour
         << "' stroke-width='1.5'/>\n";
    if (kind == shape::absent) {
      out_ << "<path d='M" << at_x - 4 << ' ' << at_y + 4 << "l8-8' stroke='" << colour
           << "' stroke-width='1.5'/>\n";
    }
    if (!label.empty()) text(at_x, at_y, label, hollow ? colour : "#fff", " font-weight='bold'");
  }

  bool carries(std::size_t level, std::size_t wire) const {
    if (level + 1 >= net_.levels() || !fig_.value(level, wire)) return false;
    const auto step = net_.step_on(level, wire);
    return !step || step->left == wire || step->right == wire;
  }

  // A scratch wire is drawn only where it carries a value that will be used.
  void draw_wires() {
    for (std::size_t wire = 0; wire < net_.wires(); ++wire) {
      const bool scratch = fig_.is_scratch(wire);
      out_ << "<path d='";
      for (std::size_t level = 0; level <= net_.levels(); ++level) {
        if (scratch && !carries(level, wire)) continue;
        out_ << 'M' << x(wire) << ' ' << y(level) << 'v' << row_height_;
      }
      out_ << "' stroke='" << grey << "'" << (scratch ? " stroke-dasharray='3 2'" : " opacity='.8'")
           << "/>\n";
    }
  }

  // Each edge starts from a dot on the wire that it reads.
  void draw_edges(std::size_t level) {
    const std::string_view colour = colour_of(net_.sweep_of(level));
    std::size_t tapped = network::absent;
    for (const network::step& s : net_.steps(level)) {
      for (const std::size_t from : {s.left, s.right}) {
        if (from == network::absent || from == s.wire) continue;
        out_ << "<path d='M" << x(from) << ' ' << y(level) << 'L' << x(s.wire) << ' '
             << y(level + 1) << "' stroke='" << colour << "' stroke-width='1.5'/>\n";
        if (from == tapped) continue;
        out_ << "<circle cx='" << x(from) << "' cy='" << y(level) << "' r='2.5' fill='" << colour
             << "'/>\n";
        tapped = from;
      }
    }
  }

  void draw_nodes(std::size_t level) {
    for (const network::step& s : net_.steps(level)) {
      const shape kind = s.combines()                    ? shape::combine
                         : fig_.value(level + 1, s.wire) ? shape::copy
                                                         : shape::absent;
      node(x(s.wire), y(level + 1), node_width_, node_height_, kind,
           colour_of(net_.sweep_of(level)), fig_.label(level + 1, s.wire));
    }
  }

  void draw_ends() {
    const std::size_t last = net_.levels();
    for (std::size_t i = 0; i < net_.size(); ++i) {
      text(x(i), y(0) - node_height_ / 2 - 12, std::to_string(i), grey);
      node(x(i), y(0), node_width_, node_height_, shape::end, grey, fig_.label(0, i));
      node(x(i), y(last + 1), node_width_, node_height_, shape::end, grey, fig_.label(last, i));
    }
  }

  void draw_legend(std::size_t at_y) {
    std::size_t at_x = margin + 8;
    const auto entry = [&](shape kind, std::string_view colour, std::string_view words) {
      node(at_x, at_y, 14, 14, kind, colour);
      text(at_x + 12, at_y, words, grey, " text-anchor='start'");
      at_x += legend_pitch;
    };
    if (net_.levels() == 0) return;
    if (net_.sweep_of(0) == network::sweep::none) {
      entry(shape::combine, colour_of(network::sweep::none), "operation");
    } else {
      entry(shape::combine, colour_of(network::sweep::up), "up-sweep");
      entry(shape::combine, colour_of(network::sweep::down), "down-sweep");
    }
    if (net_.wires() == net_.size()) return;
    entry(shape::copy, grey, "copy");
    entry(shape::absent, grey, "empty prefix");
  }

  const figure& fig_;
  const network& net_;
  std::size_t node_height_;
  std::size_t node_width_;
  std::size_t pitch_;
  std::size_t row_height_;
  std::ostringstream out_;
};

}  // namespace

std::string draw_svg(const figure& fig) { return svg_page(fig).draw(); }

}  // namespace upsweep::cli
