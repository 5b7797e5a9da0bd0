// A list that grows past memory into a scratch file.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/io/descriptor.hpp"

namespace upsweep::cli {

template <class T>
class spool {
 public:
  explicit spool(std::string scratch_folder) : scratch_folder_(std::move(scratch_folder)) {}

  void push(T value) {
    if (held_.size() == most_held) spill();
    held_.push_back(value);
  }

  [[nodiscard]] std::uint64_t size() const { return spilled_ + held_.size(); }
  [[nodiscard]] T back() const { return held_.back(); }

  /// Copies out `count` values, from index `first` on.
  void read(std::uint64_t first, std::size_t count, void* to) {
    const auto stored = std::min<std::uint64_t>(count, spilled_ - std::min(spilled_, first));
    if (scratch_ && stored > 0) scratch_->read_at(first * sizeof(T), to, stored * sizeof(T));
    if (stored < count) {
      std::memcpy(static_cast<char*>(to) + stored * sizeof(T), &held_[first + stored - spilled_],
                  (count - stored) * sizeof(T));
    }
  }

 private:
  static constexpr std::size_t most_held = 1 << 20;

  [[gnu::noinline]] void spill() {
    if (!scratch_) scratch_ = descriptor::scratch(scratch_folder_);
    scratch_->write(held_.data(), held_.size() * sizeof(T));
    spilled_ += held_.size();
    held_.clear();
  }

  std::string scratch_folder_;
  std::optional<descriptor> scratch_;
  std::vector<T> held_;
  std::uint64_t spilled_ = 0;
};

}  // namespace upsweep::cli
