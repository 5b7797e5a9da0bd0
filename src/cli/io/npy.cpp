#include "cli/io/npy.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <optional>

#include "cli/io/message.hpp"

namespace upsweep::cli {
namespace {

constexpr std::size_t most_dimensions = 64;         // NumPy's limit
constexpr std::size_t most_header_bytes = 1 << 20;  // 64 dimensions need under 2 KiB
constexpr std::uint64_t most_elements = std::uint64_t{1} << 58;

/// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3,), }
class header_parser {
 public:
  header_parser(std::string_view text, std::string_view name) : rest_(text), name_(name) {}

  npy_header parse() {
    std::optional<dtype> type;
    std::optional<bool> fortran_order;
    std::optional<std::vector<std::uint64_t>> shape;
    expect("{");
    list_until("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr" && !type) {
        type = description();
      } else if (key == "fortran_order" && !fortran_order) {
        fortran_order = accept("True");
        if (!*fortran_order && !accept("False")) expected("True or False");
      } else if (key == "shape" && !shape) {
        shape = tuple();
      } else {
        damaged("unexpected key " + excerpt(key));
      }
    });
    skip_space();
    if (!rest_.empty()) expected("its end");
    if (!type || !fortran_order || !shape) damaged("it lacks descr, fortran_order or shape");
    return {*type, *shape, *fortran_order};
  }

 private:
  [[noreturn]] void damaged(const std::string& cause) const {
    fail(name_, "damaged .npy header: " + cause);
  }

  [[noreturn]] void expected(std::string_view what) const {
    damaged(std::string("expected ").append(what).append(" at ").append(excerpt(rest_)));
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) expected(excerpt(token));
  }

  template <class Item>
  void list_until(std::string_view close, Item item) {
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t size = rest_.find(quote);
    if (quote == '\0' || size == std::string_view::npos) expected("a string");
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size + 1);
    return text;
  }

  dtype description() {
    if (accept("[")) fail(name_, "unsupported dtype: a structured array; save one field of it");
    return parse_dtype(name_, string(), true);
  }

  std::vector<std::uint64_t> tuple() {
    std::vector<std::uint64_t> shape;
    std::uint64_t product = 1;  // leaves out zeros, so that no partial product overflows either
    expect("(");
    list_until(")", [&] {
      std::uint64_t length = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
      if (error == std::errc::invalid_argument) expected("a length");
      if (error != std::errc() || length > most_elements / product) {
        damaged("the shape is larger than any file");
      }
      if (shape.size() == most_dimensions) damaged("more than 64 dimensions");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2
      product *= std::max<std::uint64_t>(length, 1);
      shape.push_back(length);
    });
    return shape;
  }

  std::string_view rest_;
  std::string_view name_;
};

std::string read_header_bytes(input_file& in, std::size_t size) {
  std::string bytes(size, '\0');
  if (in.read(bytes.data(), size) < size) fail(in.name(), "truncated inside its .npy header");
  return bytes;
}

std::size_t read_little_endian(input_file& in, std::size_t size) {
  const std::string bytes = read_header_bytes(in, size);
  std::size_t value = 0;
  while (size-- > 0) value = value << 8 | static_cast<unsigned char>(bytes[size]);
  return value;
}

}  // namespace

std::uint64_t npy_header::count() const {
  return std::reduce(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
}

npy_header read_npy_header(input_file& in) {
  if (!npy_magic.starts_with(in.peek(npy_magic.size()))) {
    fail(in.name(), "not a .npy file: it starts with " + excerpt(in.peek(16)));
  }
  read_header_bytes(in, npy_magic.size());
  const std::size_t major = read_little_endian(in, 1);
  const std::size_t minor = read_little_endian(in, 1);
  if (major < 1 || major > 3 || minor != 0) {
    fail(in.name(),
         "unsupported .npy version " + std::to_string(major) + "." + std::to_string(minor));
  }
  const std::size_t size = read_little_endian(in, major == 1 ? 2 : 4);
  if (size > most_header_bytes) {
    fail(in.name(), "damaged .npy header: it claims to be " + std::to_string(size) + " bytes long");
  }
  const std::string text = read_header_bytes(in, size);
  npy_header header = header_parser(text, in.name()).parse();
  const auto long_axes = std::ssize(header.shape) - std::ranges::count(header.shape, 1);
  if (long_axes < 2 || header.count() == 0) header.fortran_order = false;  // both orders agree
  check_npy_size(in, header);
  return header;
}

void check_npy_size(const input_file& in, const npy_header& header) {
  const std::uint64_t needed = header.count() * header.type.size;
  if (const auto held = in.remaining(); held && *held != needed) {
    fail(in.name(), std::string(*held < needed ? "truncated" : "longer than its header says") +
                        ": shape " + format_shape(header.shape) + " of " + header.type.name() +
                        " needs " + std::to_string(needed) + " bytes, but the file holds " +
                        std::to_string(*held));
  }
}

std::string format_shape(const std::vector<std::uint64_t>& shape) {
  std::string text = "(";
  for (const std::uint64_t length : shape) {
    text.append(text.size() > 1 ? ", " : "").append(std::to_string(length));
  }
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::string format_npy_header(const npy_header& header) {
  constexpr std::size_t preamble = 10;
  constexpr std::size_t alignment = 64;
  if (!header.type.has_code()) fail(header.type.name(), "it has no .npy code; write raw or text");
  std::string text = "{'descr': '" + header.type.code() +
                     "', 'fortran_order': " + (header.fortran_order ? "True" : "False") +
                     ", 'shape': " + format_shape(header.shape) + ", }";
  text.append(alignment - 1 - (preamble + text.size()) % alignment, ' ').push_back('\n');
  const std::string version_and_size{1, 0, static_cast<char>(text.size() % 256),
                                     static_cast<char>(text.size() / 256)};
  return std::string(npy_magic) + version_and_size + text;
}

}  // namespace upsweep::cli
