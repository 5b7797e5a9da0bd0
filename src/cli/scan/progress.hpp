// A progress bar on standard error, if that is a terminal.
#pragma once

#include <chrono>
#include <cstdint>

namespace upsweep::cli {

class progress_bar {
 public:
  progress_bar(std::uint64_t total_bytes, bool wanted);
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  /// Erases the bar.
  ~progress_bar();

  void advance(std::uint64_t bytes);

 private:
  using clock = std::chrono::steady_clock;

  bool enabled_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  int width_ = 0;  // of what is on the screen
  clock::time_point start_ = clock::now();
  clock::time_point next_draw_ = start_;
};

}  // namespace upsweep::cli
