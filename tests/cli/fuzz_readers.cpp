// Any bytes, read as .npy and as text, give a consistent result or a std::runtime_error.
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>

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

void check_text(const std::string& bytes) {
  input_file in = file_with(bytes);
  const text_numbers text = read_text(in);
  const auto special = [](unsigned char c) { return c == '#' || c >= 0x80; };
  if (!text.notes.empty() || std::any_of(bytes.begin(), bytes.end(), special)) return;

  std::istringstream words(bytes);
  std::size_t count = 0;
  for (std::string word; words >> word; ++count) {
    require(count < text.bits.size(), "no value is dropped");
    if (text.integers) {
      require(std::stoll(word) == static_cast<std::int64_t>(text.bits[count]), "as strtoll");
    } else {
      const double expected = std::strtod(word.c_str(), nullptr);
      const auto value = std::bit_cast<double>(text.bits[count]);
      require(value == expected || (std::isnan(value) && std::isnan(expected)), "as strtod");
    }
  }
  require(count == text.bits.size(), "no value is invented");
}

}  // namespace
}  // namespace upsweep::cli

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  for (const auto check : {upsweep::cli::check_npy, upsweep::cli::check_text}) {
    try {
      check(bytes);
    } catch (const std::runtime_error& error) {
      const std::string_view message = error.what();
      upsweep::cli::require(
          message.starts_with("input: ") && message.size() < 500 &&
              std::none_of(message.begin(), message.end(), [](unsigned char c) { return c < ' '; }),
          "an error is one short line that names the file");
    }
  }
  return 0;
}
