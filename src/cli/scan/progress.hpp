// A progress bar on standard error, if that is a terminal.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>

namespace upsweep::cli {

class progress_bar {
 public:
  progress_bar(std::uint64_t total_bytes, bool wanted)
      : enabled_(wanted && ::isatty(STDERR_FILENO) != 0), total_(total_bytes) {}
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  /// Erases the bar.
  ~progress_bar() {
    if (width_ > 0 && has_the_terminal()) std::fprintf(stderr, "\r%*s\r", width_, "");
  }

  void advance(std::uint64_t bytes) {
    done_ += bytes;
    const clock::time_point now = clock::now();
    if (!enabled_ || (now < next_draw_ && done_ < total_) || !has_the_terminal()) return;
    next_draw_ = now + std::chrono::milliseconds(100);

    constexpr int cells = 24;
    const double part = static_cast<double>(done_) / static_cast<double>(total_);
    const double seconds = std::chrono::duration<double>(now - start_).count();
    const std::string filled(static_cast<std::size_t>(part * cells), '#');
    const int drawn =
        std::fprintf(stderr, "\r[%-*s] %3d%% %6.0f MiB/s %5.0f s left", cells, filled.c_str(),
                     static_cast<int>(100 * part), static_cast<double>(done_) / 0x1p20 / seconds,
                     seconds * (1 - part) / part);
    width_ = std::max(width_, drawn);
  }

 private:
  using clock = std::chrono::steady_clock;

  /// A job started with `&` must not draw over the prompt.
  static bool has_the_terminal() {
    const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
    return foreground <= 0 || foreground == ::getpgrp();
  }

  bool enabled_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  int width_ = 0;  // of what is on the screen
  clock::time_point start_ = clock::now();
  clock::time_point next_draw_ = start_;
};

}  // namespace upsweep::cli
