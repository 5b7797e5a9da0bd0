// Any bytes, read as .npy, as text and as a table, give a consistent result or a
// std::runtime_error.
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "cli/io/npy.hpp"
#include "cli/text/reader.hpp"

namespace upsweep::cli {
namespace {

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", what);
  std::abort();
}

input_file file_with(std::string_view bytes) {
  descriptor file(::memfd_create("input", 0), "input");
  file.write(bytes.data(), bytes.size());
  file.seek(0);
  return input_file(std::move(file));
}

void check_npy(const std::string& bytes) {
  input_file in = file_with(bytes);
  const npy_header header = read_npy_header(in);
  require(in.position() + header.count() * header.type.size == bytes.size(), "the size is right");
  input_file again = file_with(format_npy_header(header) + bytes.substr(in.position()));
  try {
    require(read_npy_header(again) == header, "a written header reads back");
  } catch (const std::runtime_error& error) {
    require(false, error.what());
  }
}

std::vector<double> values_of(text_numbers& text) {
  std::vector<double> values(text.values.size());
  text.values.read(0, values.size(), values.data());
  convert({values.data(), text.values.type()}, values.size(), detail::element_of<double>,
          values.data());
  return values;
}

bool has_any(const std::string& bytes, std::string_view marks) {
  return std::ranges::any_of(
      bytes, [&](char c) { return (c & 0x80) != 0 || marks.find(c) != marks.npos; });
}

void check_words(const std::string& bytes) {
  input_file in = file_with(bytes);
  text_numbers text = read_text(in, {.column = {}, .separator = ' ', .lines = {}}, false, "");
  const auto is_skip = [](const std::string& note) { return note.starts_with("skipped"); };
  if (std::ranges::any_of(text.notes, is_skip) || has_any(bytes, "#")) return;

  std::istringstream words(bytes);
  std::string word;
  for (const double value : values_of(text)) {
    require(static_cast<bool>(words >> word), "no value is invented");
    const double expected = std::strtod(word.c_str(), nullptr);
    require(value == expected || (std::isnan(value) && std::isnan(expected)), "as strtod");
  }
  require(!(words >> word), "no value is dropped");
}

void check_table(const std::string& bytes) {
  input_file in = file_with(bytes);
  const bool has_axis = bytes.size() % 2 == 0;
  text_numbers text = read_text(in, {}, has_axis, "");
  const std::size_t count = values_of(text).size();
  require(!has_axis || count == 0 || count % text.columns == 0, "rows have one length");
}

template <char Column>
void check_column(const std::string& bytes) {
  input_file in = file_with(bytes);
  text_numbers text = read_text(in, {.column = std::string{Column}, .lines = {}}, false, "");
  if (!text.notes.empty() || has_any(bytes, "#\"\r")) return;

  std::istringstream lines(bytes);
  std::size_t rows = 0;
  for (std::string line; std::getline(lines, line);) {
    rows += line.find_first_not_of(" \t\v\f,;\x1f") != line.npos ? 1 : 0;
  }
  const std::size_t count = values_of(text).size();
  require(count == rows || count + 1 == rows, "no row but the header is dropped in silence");
}

void check_keys(const std::string& bytes) {
  input_file in = file_with(bytes);
  const std::string by = bytes.size() % 2 == 0 ? "a" : "1";
  text_numbers text = read_text(in, {.column = "2", .lines = {}, .by = by}, false, "");
  std::uint64_t rows = 0;
  for (std::uint32_t id = 0; text.keys && id < text.keys->groups(); ++id) {
    rows += text.keys->rows_of(id);
  }
  require(rows == text.values.size(), "each value has a group");
}

}  // namespace
}  // namespace upsweep::cli

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace upsweep::cli;
  const std::string bytes(data, data + size);
  for (const auto check :
       {check_npy, check_words, check_table, check_column<'2'>, check_column<'b'>, check_keys}) {
    try {
      check(bytes);
    } catch (const std::runtime_error& error) {
      const std::string_view message = error.what();
      require(
          message.starts_with("input: ") && message.size() < 1000 &&
              std::none_of(message.begin(), message.end(), [](unsigned char c) { return c < ' '; }),
          "an error is one short line that names the file");
    }
  }
  return 0;
}
