// Keys that are numbers or dates, and those that come down to numbers: indices, and pairs of codes.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <new>
#include <stdexcept>
#include <utility>

#include "python/tables/code_table.hpp"
#include "python/tables/keys.hpp"
#include "tables/grouping.hpp"

namespace upsweep::tables {
namespace {

constexpr std::size_t key_strip = 512;  // read on the stack

using number_queries = std::vector<query<std::uint64_t>>;

/// Calls `f(row of the batch, key, whether it is present)` on each row. Inlined, so that what `f`
/// captures stays in registers.
template <class F>
[[gnu::always_inline]] inline void for_each_integer(const column& keys, std::size_t first,
                                                    std::size_t n, const F& f) {
  std::int64_t buffer[key_strip];
  std::uint8_t present[key_strip];
  for (std::size_t at = 0; at < n; at += key_strip) {
    const std::size_t count = std::min(key_strip, n - at);
    if (keys.has_gaps()) {
      const std::int64_t* const values = keys.read(first + at, count, buffer, present);
      for (std::size_t i = 0; i < count; ++i) f(at + i, values[i], present[i] != 0);
    } else {
      const std::int64_t* const values = keys.read(first + at, count, buffer, nullptr);
      for (std::size_t i = 0; i < count; ++i) f(at + i, values[i], true);
    }
  }
}

/// Most integer keys lie close together. Those in the range of a sample index an array of codes,
/// whose pages exist only where they have been written. The others are hashed.
class integer_encoder final : public key_encoder {
 public:
  integer_encoder(column keys, bool categories)
      : key_encoder(keys.size()), keys_(std::move(keys)), categories_(categories) {
    choose_range();
  }

  void encode(std::size_t first, std::size_t n, std::uint32_t* codes) override {
    const auto others = std::make_unique_for_overwrite<query<std::uint64_t>[]>(n);
    std::size_t far = 0;
    // A strip at a time, so that a long run of a new key soon finds its code.
    for (std::size_t at = 0; at < n; at += key_strip) {
      query<std::uint64_t>* const unknown = others.get() + far;
      std::size_t count = 0;
      const auto look_up = [&count, unknown, direct = direct_.get(), low = low_, range = range_,
                            codes, at](std::size_t i, std::uint64_t key, bool present) {
        std::uint32_t code = no_group;
        if (present) {
          if (key - low < range) code = std::atomic_ref(direct[key - low]).load(acquire);
          if (code == no_group) [[unlikely]] {
            unknown[count++] = {key, at + i};
          }
        }
        codes[at + i] = code;
      };
      for_each_integer(keys_, first + at, std::min(key_strip, n - at), look_up);
      far += range_ > 0 || categories_ ? add_near({unknown, count}, codes) : count;
    }
    if (far > 0) table_.answer({others.get(), far}, codes, *this);
  }

 private:
  static constexpr auto acquire = std::memory_order_acquire;
  static constexpr std::size_t samples = 64;
  static constexpr std::uint64_t widest_range = 1 << 24;  // 64 MiB of codes, if all are met

  void choose_range() {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    std::int64_t most = std::numeric_limits<std::int64_t>::min();
    for (std::size_t k = 0; k < samples && size() > 0; ++k) {
      for_each_integer(keys_, (size() - 1) * k / (samples - 1), 1,
                       [&](std::size_t, std::int64_t key, bool present) {
                         if (!present) return;
                         least = std::min(least, key);
                         most = std::max(most, key);
                       });
    }
    const std::uint64_t spread =
        static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least);
    // Beyond a few entries for each row, clearing the array would cost more than hashing.
    if (least > most || spread > std::min<std::uint64_t>(widest_range, 4 * size())) return;
    const std::uint64_t margin = spread / 8 + samples;  // for the keys that the sample missed
    low_ = static_cast<std::uint64_t>(least) - margin;
    range_ = spread + 2 * margin;
    if (categories_ && least < static_cast<std::int64_t>(margin)) low_ = 0;
    direct_.reset(static_cast<std::uint32_t*>(std::calloc(range_, sizeof(std::uint32_t))));
    if (!direct_) throw std::bad_alloc();
  }

  /// Gives codes to new keys in the range. Moves those outside to the front, and returns their
  /// number.
  std::size_t add_near(std::span<query<std::uint64_t>> queries, std::uint32_t* codes) {
    std::size_t far = 0;
    std::unique_lock adding(table_.mutex(), std::defer_lock);
    for (const auto [key, row] : queries) {
      if (categories_ && static_cast<std::int64_t>(key) < 0) continue;
      if (key - low_ >= range_) {
        queries[far++] = {key, row};
        continue;
      }
      if (!adding) adding.lock();
      const std::atomic_ref entry(direct_[key - low_]);
      if (entry.load(acquire) == no_group) entry.store(new_codes(1), std::memory_order_release);
      codes[row] = entry.load(acquire);
    }
    return far;
  }

  struct release {
    void operator()(std::uint32_t* memory) const { std::free(memory); }
  };

  column keys_;
  bool categories_;
  std::uint64_t low_ = 0;
  std::uint64_t range_ = 0;
  std::unique_ptr<std::uint32_t[], release> direct_;
  code_table<std::uint64_t> table_;
};

class real_encoder final : public key_encoder {
 public:
  explicit real_encoder(column keys) : key_encoder(keys.size()), keys_(std::move(keys)) {}

  void encode(std::size_t first, std::size_t n, std::uint32_t* codes) override {
    std::vector<double> buffer(n);
    const double* const values = keys_.read(first, n, buffer.data());
    number_queries queries(n);
    std::size_t count = 0;
    for (std::size_t row = 0; row < n; ++row) {
      const auto bits = std::bit_cast<std::uint64_t>(values[row]);
      codes[row] = no_group;
      if (!std::isnan(values[row])) queries[count++] = {bits << 1 == 0 ? 0 : bits, row};
    }
    table_.answer({queries.data(), count}, codes, *this);
  }

 private:
  column keys_;
  code_table<std::uint64_t> table_;
};

class dictionary_encoder final : public key_encoder {
 public:
  dictionary_encoder(column indices, std::vector<dictionary_part> parts, encoder entries)
      : key_encoder(indices.size()),
        indices_(std::move(indices)),
        parts_(std::move(parts)),
        entry_codes_(entries->size()) {
    for (std::size_t at = 0; at < entry_codes_.size(); at += batch_rows) {
      entries->encode(at, std::min(batch_rows, entry_codes_.size() - at), &entry_codes_[at]);
    }
    new_codes(entries->code_count() - 1);
    std::size_t end = 0;
    for (const dictionary_part& part : parts_) ends_.push_back(end += part.rows);
  }

  void encode(std::size_t first, std::size_t n, std::uint32_t* codes) override {
    for_each_run(
        ends_, first, n, [&](std::size_t k, std::size_t, std::size_t count, std::size_t done) {
          const auto entries = std::span(entry_codes_).subspan(parts_[k].first, parts_[k].size);
          const auto look_up = [entries, to = codes + done](std::size_t row, std::uint64_t index,
                                                            bool present) {
            if (present && index >= entries.size()) {
              throw std::invalid_argument("a key's index lies outside its dictionary");
            }
            to[row] = present ? entries[index] : no_group;
          };
          for_each_integer(indices_, first + done, count, look_up);
        });
  }

 private:
  column indices_;
  std::vector<dictionary_part> parts_;
  std::vector<std::size_t> ends_;
  std::vector<std::uint32_t> entry_codes_;
};

class pair_encoder final : public key_encoder {
 public:
  pair_encoder(encoder left, encoder right)
      : key_encoder(left->size(), left->shareable() && right->shareable()),
        left_(std::move(left)),
        right_(std::move(right)) {}

  void encode(std::size_t first, std::size_t n, std::uint32_t* codes) override {
    std::vector<std::uint32_t> seconds(n);
    left_->encode(first, n, codes);
    right_->encode(first, n, seconds.data());
    number_queries queries(n);
    std::size_t count = 0;
    for (std::size_t row = 0; row < n; ++row) {
      const std::uint64_t code = std::exchange(codes[row], no_group);
      if (code != no_group && seconds[row] != no_group) {
        queries[count++] = {code << 32 | seconds[row], row};
      }
    }
    table_.answer({queries.data(), count}, codes, *this);
  }

 private:
  encoder left_;
  encoder right_;
  code_table<std::uint64_t> table_;
};

/// If not, sorted keys index an array that stays in cache, which is quicker than checking the
/// order.
bool ends_lie_apart(const column& keys) {
  constexpr std::uint64_t near = 1 << 16;
  if (keys.size() == 0) return false;
  std::uint64_t buffer[2];
  const std::uint64_t first = *keys.read(0, 1, &buffer[0], nullptr);
  const std::uint64_t last = *keys.read(keys.size() - 1, 1, &buffer[1], nullptr);
  return std::min(last - first, first - last) > near;
}

}  // namespace

encoder number_keys(column keys, bool categories) {
  if (keys.type().kind == 'f') return std::make_unique<real_encoder>(std::move(keys));
  if (!categories && ends_lie_apart(keys)) {
    if (encoder sorted = sorted_keys(keys)) return sorted;
  }
  return std::make_unique<integer_encoder>(std::move(keys), categories);
}

encoder dictionary_keys(column indices, std::vector<dictionary_part> parts, encoder entries) {
  return std::make_unique<dictionary_encoder>(std::move(indices), std::move(parts),
                                              std::move(entries));
}

encoder paired_keys(encoder left, encoder right) {
  return std::make_unique<pair_encoder>(std::move(left), std::move(right));
}

}  // namespace upsweep::tables
