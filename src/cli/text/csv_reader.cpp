// make_reader(), and the rows of CSV and TSV from libcsv.
#include <csv.h>

#include <new>

#include "cli/text/cell.hpp"
#include "cli/text/sample.hpp"
#include "cli/text/word_reader.hpp"

namespace upsweep::cli {
namespace {

// Without the strict options, a stray quote takes the rows after it into its cell.
constexpr unsigned char strict_quotes = CSV_STRICT | CSV_STRICT_FINI;

constexpr std::size_t most_cell_bytes = 4 << 20;  // a spreadsheet's cell has 32,767 characters
constexpr std::size_t cell_growth_bytes = 1 << 16;

/// Holds one row at a time. Throws at a quote that leaves the end of its cell in doubt.
class csv_reader final : public record_reader {
 public:
  csv_reader(text_window& text, char separator) : text_(text), separator_(separator) {
    csv_init(&parser_, strict_quotes);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, cell_growth_bytes);
  }
  csv_reader(const csv_reader&) = delete;
  csv_reader& operator=(const csv_reader&) = delete;
  ~csv_reader() override { csv_free(&parser_); }

  // libcsv does not count lines, so it is given one at a time.
  bool next(record& row) override {
    row.clear();
    row_ = &row;
    for (complete_ = false; !complete_ && !text_.ended();) {
      if (row.size() == 0 && parser_.quoted == 0) row.line = text_.line();
      row.last_line = text_.line();
      text_.skip_byte_order_mark();
      text_.read_line([&](std::string_view part) { parse(part); });
      parse("\n");
    }
    if (!complete_ && csv_fini(&parser_, nullptr, nullptr, nullptr) != 0) {
      refuse_quote("is never closed");
    }
    return complete_;
  }

 private:
  static void take_cell(void* cell, std::size_t size, void* self) {
    auto& reader = *static_cast<csv_reader*>(self);
    reader.row_->add({static_cast<const char*>(cell), size}, reader.separator_);
  }

  static void take_row(int, void* self) { static_cast<csv_reader*>(self)->complete_ = true; }

  void parse(std::string_view bytes) {
    while (true) {
      bytes.remove_prefix(
          csv_parse(&parser_, bytes.data(), bytes.size(), take_cell, take_row, this));
      if (csv_get_buffer_size(&parser_) > most_cell_bytes) {
        if (parser_.quoted != 0) refuse_quote("is not closed within 4 MiB");
        fail_on_line(text_.name(), row_->line, "a cell is longer than 4 MiB");
      }
      if (bytes.empty()) return;
      if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
      if (parser_.quoted != 0) refuse_quote("does not end at its closing quote");

      // A quote inside an unquoted cell, as in 5" disk, is only a character.
      csv_set_opts(&parser_, 0);
      bytes.remove_prefix(csv_parse(&parser_, bytes.data(), 1, take_cell, take_row, this));
      csv_set_opts(&parser_, strict_quotes);
    }
  }

  [[noreturn]] void refuse_quote(std::string_view fault) const {
    fail_on_line(text_.name(), row_->line,
                 std::string("a cell that starts with a quote ").append(fault) +
                     "; put the whole cell in quotes, and double those inside it");
  }

  text_window& text_;
  char separator_;
  csv_parser parser_{};
  record* row_ = nullptr;
  bool complete_ = false;
};

}  // namespace

std::unique_ptr<record_reader> make_reader(text_window& text, char separator) {
  if (separator == ' ') return std::make_unique<word_reader>(text);
  return std::make_unique<csv_reader>(text, separator);
}

}  // namespace upsweep::cli
