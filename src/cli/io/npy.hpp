// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/io/dtype.hpp"
#include "cli/io/input_file.hpp"

namespace upsweep::cli {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct npy_header {
  dtype type;
  std::vector<std::uint64_t> shape;
  bool fortran_order = false;

  /// The number of elements.
  [[nodiscard]] std::uint64_t count() const;

  bool operator==(const npy_header&) const = default;
};

/// Reads a header, leaving in.position() at the data. Throws std::runtime_error if it is damaged,
/// if its type is unsupported or, unless `in` is a pipe, if the file's size disagrees with it.
/// The count times 16, the largest element, fits in 63 bits. The order is C wherever both agree.
npy_header read_npy_header(input_file& in);

/// Throws unless what is left of `in` has the size that `header` gives, or `in` is a pipe.
void check_npy_size(const input_file& in, const npy_header& header);

/// The bytes that go before the data.
std::string format_npy_header(const npy_header& header);

/// As Python prints a tuple: "(3,)", "(2, 3)".
std::string format_shape(const std::vector<std::uint64_t>& shape);

}  // namespace upsweep::cli
