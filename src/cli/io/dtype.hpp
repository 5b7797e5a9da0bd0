// The element types of binary files, named as NumPy names them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace upsweep::cli {

struct dtype {
  char kind = 'f';       ///< 'b' bool, 'i' signed, 'u' unsigned, 'f' float, 'c' complex
  std::size_t size = 8;  ///< in bytes
  bool swapped = false;  ///< not in this machine's byte order

  [[nodiscard]] bool is_integer() const { return kind != 'f' && kind != 'c'; }
  [[nodiscard]] dtype native() const { return {kind, size}; }

  /// Such as "float32".
  [[nodiscard]] std::string name() const;
  /// Such as "<f4".
  [[nodiscard]] std::string code() const;

  bool operator==(const dtype&) const = default;
};

/// Takes a name or a code, with or without a byte order. Empty if the type is unsupported.
std::optional<dtype> parse_dtype(std::string_view text);

/// The supported names, for messages.
std::string dtype_names();

/// Puts `count` elements of `type` into this machine's byte order.
void to_native_order(dtype type, void* data, std::size_t count);

}  // namespace upsweep::cli
