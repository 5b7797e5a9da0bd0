#include "cli/text/writer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <complex>
#include <concepts>

namespace upsweep::cli {
namespace {

constexpr std::size_t number_bytes = 32;  // a double needs at most 24

template <std::integral T>
char* print(char* to, T value) {
  return std::to_chars(to, to + number_bytes, value).ptr;
}

/// Also takes floats: text is read as double, where a float's own shortest form is another number.
char* print(char* to, double value) {
  if (std::isnan(value)) return std::copy_n("nan", 3, to);
  const double size = std::fabs(value);
  const bool plain = size == 0 || (size >= 1e-4 && size < 1e16);  // as Python prints
  const auto style = plain ? std::chars_format::fixed : std::chars_format::scientific;
  char* end = std::to_chars(to, to + number_bytes, value, style).ptr;
  return plain && value == std::trunc(value) ? std::copy_n(".0", 2, end) : end;
}

template <class T>
char* print(char* to, std::complex<T> value) {
  to = print(to, value.real());
  if (std::isnan(value.imag()) || !std::signbit(value.imag())) *to++ = '+';
  return std::copy_n("j", 1, print(to, value.imag()));
}

}  // namespace

void write_text(text_consumer out, dtype type, const void* values, std::size_t count,
                std::uint64_t first, std::uint64_t columns, char separator) {
  char buffer[1 << 16];
  char* end = buffer;
  std::uint64_t column = first % columns;
  with_dtype(type, [&]<class E>(E) {
    for (std::size_t i = 0; i < count; ++i) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, whose sign should extend
      end = print(end, static_cast<wide_t<E>>(static_cast<const E*>(values)[i]));
      if (++column == columns) column = 0;
      *end++ = column == 0 ? '\n' : separator;
      if (end > std::end(buffer) - 4 * number_bytes || i + 1 == count) {
        out(std::string_view(buffer, end - buffer));
        end = buffer;
      }
    }
  });
}

}  // namespace upsweep::cli
