// Indexes the lines of a text file, and prints those asked for.
// Usage: example_index_lines FILE [LINE_NUMBER...]
//
// The scan of "is this a newline?" gives each byte its line. It never decreases, so a binary search
// finds where a line starts. The file goes by in chunks, and may be larger than memory.
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <upsweep/scan/scan.hpp>

namespace {

/// The offset of each line, and then of the end of the file.
std::vector<std::uint64_t> index_lines(std::istream& file) {
  std::vector<char> bytes(1 << 20);
  std::vector<std::uint64_t> newlines(bytes.size());
  upsweep::scanner<std::uint64_t> running;
  std::vector<std::uint64_t> starts{0};

  while (file.read(bytes.data(), std::ssize(bytes)).gcount() > 0) {
    const std::uint64_t offset = running.size();
    const auto chunk = std::span(bytes).first(file.gcount());
    const auto counts = std::span(newlines).first(chunk.size());
    running.inclusive(upsweep::transformed(chunk, [](char c) { return c == '\n'; }), counts);
    while (starts.size() <= running.total()) {
      const auto newline = std::lower_bound(counts.begin(), counts.end(), starts.size());
      starts.push_back(offset + (newline - counts.begin()) + 1);
    }
  }
  if (starts.back() < running.size()) starts.push_back(running.size());  // no final newline
  return starts;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: " << argv[0] << " FILE [LINE_NUMBER...]\n";
    return 2;
  }
  std::ifstream file(argv[1], std::ios::binary);
  const auto starts = index_lines(file);
  if (file.bad() || !file.eof()) {
    std::cerr << "cannot read " << argv[1] << '\n';
    return 1;
  }
  const std::size_t lines = starts.size() - 1;
  std::cout << lines << " lines, " << starts.back() << " bytes\n";

  for (const std::string_view word : std::span(argv + 2, argc - 2)) {
    std::size_t number = 0;
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, number).ptr != end || number < 1 || number > lines) {
      std::cerr << "there is no line " << word << '\n';
      return 1;
    }
    std::string line;
    file.clear();
    if (!std::getline(file.seekg(static_cast<std::streamoff>(starts[number - 1])), line)) {
      std::cerr << "cannot seek in " << argv[1] << '\n';
      return 1;
    }
    std::cout << number << ": " << line << '\n';
  }
}
