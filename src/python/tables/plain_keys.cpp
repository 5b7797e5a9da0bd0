// Keys that need no table: sorted integers, and codes that were found before.
#include <algorithm>
#include <cstring>
#include <utility>

#include "python/tables/keys.hpp"

namespace upsweep::tables {
namespace {

constexpr std::size_t run_strip = 1024;  // read on the stack

/// A row's code counts the changes of key before it. One count is kept for each strip of rows.
class sorted_encoder final : public key_encoder {
 public:
  sorted_encoder(column keys, std::vector<std::uint32_t> first_codes, std::size_t runs)
      : key_encoder(keys.size()), keys_(std::move(keys)), first_codes_(std::move(first_codes)) {
    new_codes(runs);
  }

  void encode(std::size_t first, std::size_t n, std::uint32_t* codes) override {
    const std::size_t last_code = code_count() - 1;  // which holds even if the keys are changed
    std::int64_t buffer[run_strip];
    for (std::size_t row = first; row < first + n;) {
      const std::size_t start = row / run_strip * run_strip;
      const std::size_t end = std::min(start + run_strip, first + n);
      const std::int64_t* const keys = keys_.read(start, end - start, buffer, nullptr);
      std::size_t code = first_codes_[start / run_strip];
      for (std::size_t i = 0; i < end - start; ++i) {
        code += i > 0 && keys[i] != keys[i - 1] ? 1 : 0;
        if (start + i >= row)
          codes[start + i - first] = static_cast<std::uint32_t>(std::min(code, last_code));
      }
      row = end;
    }
  }

 private:
  column keys_;
  std::vector<std::uint32_t> first_codes_;
};

class copying_encoder final : public key_encoder {
 public:
  copying_encoder(std::span<const std::uint32_t> codes, std::size_t count)
      : key_encoder(codes.size()), codes_(codes) {
    new_codes(count - 1);
  }

  void encode(std::size_t first, std::size_t n, std::uint32_t* codes) override {
    std::ranges::copy(codes_.subspan(first, n), codes);
  }

 private:
  std::span<const std::uint32_t> codes_;
};

}  // namespace

encoder sorted_keys(const column& keys) {
  std::vector<std::uint32_t> first_codes;
  std::int64_t buffer[run_strip];
  std::uint8_t present[run_strip];
  std::int64_t previous = 0;
  std::size_t rises = 0;
  std::size_t falls = 0;
  for (std::size_t start = 0; start < keys.size(); start += run_strip) {
    const std::size_t count = std::min(run_strip, keys.size() - start);
    const std::int64_t* const values = keys.read(start, count, buffer, present);
    if (start == 0) previous = values[0];
    first_codes.push_back(
        static_cast<std::uint32_t>(1 + rises + falls + (values[0] != previous ? 1 : 0)));
    for (std::size_t i = 0; i < count; previous = values[i++]) {
      rises += values[i] > previous ? 1 : 0;
      falls += values[i] < previous ? 1 : 0;
    }
    if ((rises > 0 && falls > 0) || std::memchr(present, 0, count) != nullptr) return nullptr;
  }
  return std::make_unique<sorted_encoder>(keys, std::move(first_codes), 1 + rises + falls);
}

encoder known_codes(std::span<const std::uint32_t> codes, std::size_t code_count) {
  return std::make_unique<copying_encoder>(codes, code_count);
}

}  // namespace upsweep::tables
