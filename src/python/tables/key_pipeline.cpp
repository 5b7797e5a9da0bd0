#include "python/tables/key_pipeline.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/simd/memory.hpp>

#include "python/fresh_pages.hpp"

namespace upsweep::tables {
namespace {

// The ring holds more work for the quickest kernel than a helper's nap, or a huge page's clearing.
constexpr std::size_t ring_slots = 16;
constexpr std::chrono::microseconds helper_nap{50};

// Huge pages ahead of the kernel. Its own thread gets one only if the helpers have fallen behind.
constexpr std::size_t helper_lead = 5;
constexpr std::size_t consumer_lead = 3;

constexpr std::size_t rows_for_a_thread = std::size_t{1} << 16;  // 100 us of the cheapest keys
constexpr std::size_t largest_team = 8;  // which keeps up with a kernel on the dearest keys

/// Batches are claimed in order, encoded into a ring on any thread, and consumed in order.
class code_ring {
 public:
  code_ring(key_encoder& keys, detail::any_array fresh, bool reverse, std::size_t slots)
      : keys_(keys),
        pages_({static_cast<std::byte*>(fresh.data), keys.size() * fresh.type.size}, reverse),
        row_bytes_(fresh.type.size),
        reverse_(reverse),
        slots_(slots),
        codes_(std::min(keys.size(), slots * batch_rows) * sizeof(std::uint32_t)) {}

  void consume_all(detail::function_ref<void(const batch&)> consume) {
    for (std::size_t k = 0; k < batches_; consumed_ = ++k) {
      parallel::interruption_point();
      get_page(consumer_lead);
      while (encoded_[k % slots_] != k + 1) {
        if (stopped_) return;
        if (!encode_next()) std::this_thread::yield();
      }
      consume({first_row(k), rows(k), slot(k), keys_.code_count()});
    }
  }

  void help() {
    while (claimed_ < batches_ && !stopped_) {
      if (!get_page(helper_lead) && !encode_next()) std::this_thread::sleep_for(helper_nap);
    }
  }

  void stop() { stopped_ = true; }

 private:
  /// Returns false if there is no batch left, or no room for it.
  bool encode_next() {
    std::size_t k = claimed_;
    do {
      if (k >= std::min(batches_, consumed_ + slots_)) return false;
    } while (!claimed_.compare_exchange_weak(k, k + 1));
    keys_.encode(first_row(k), rows(k), slot(k));
    encoded_[k % slots_] = k + 1;
    return true;
  }

  bool get_page(std::size_t lead) {
    return slots_ > 1 && pages_.get_next(consumed_ * batch_rows * row_bytes_, lead);
  }

  [[nodiscard]] std::size_t rows(std::size_t k) const {
    return std::min(batch_rows, keys_.size() - k * batch_rows);
  }
  [[nodiscard]] std::size_t first_row(std::size_t k) const {
    return reverse_ ? keys_.size() - k * batch_rows - rows(k) : k * batch_rows;
  }
  [[nodiscard]] std::uint32_t* slot(std::size_t k) const {
    return reinterpret_cast<std::uint32_t*>(codes_.data()) + k % slots_ * batch_rows;
  }

  key_encoder& keys_;
  python::fresh_pages pages_;
  std::size_t row_bytes_;
  bool reverse_;
  std::size_t slots_;
  std::size_t batches_ = (keys_.size() + batch_rows - 1) / batch_rows;
  simd::scratch_buffer codes_;
  std::array<std::atomic<std::size_t>, ring_slots> encoded_{};  // one more than the slot's batch
  std::atomic<std::size_t> claimed_ = 0;
  std::atomic<std::size_t> consumed_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

void key_pipeline::for_each_batch(bool reverse, threads limit,
                                  detail::function_ref<void(const batch&)> consume) {
  const std::size_t repaid = std::min(size(), largest_team * rows_for_a_thread);
  const int team =
      keys_.shareable() ? detail::team_for(limit, repaid, rows_for_a_thread).count() : 1;
  code_ring ring(keys_, fresh_, reverse, team > 1 ? ring_slots : 1);
  parallel::run_team(team, [&](int member) {
    try {
      member == 0 ? ring.consume_all(consume) : ring.help();
    } catch (...) {
      ring.stop();
      throw;
    }
  });
}

}  // namespace upsweep::tables
