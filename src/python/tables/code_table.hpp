// The hash table from keys to their codes, which threads share a batch at a time.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <utility>

#include <upsweep/detail/simd/memory.hpp>

#include "python/tables/keys.hpp"

namespace upsweep::tables {

/// A large table is read at random, so it needs huge pages.
template <class T>
struct huge_page_allocator {
  using value_type = T;

  huge_page_allocator() = default;
  template <class U>
  explicit(false) huge_page_allocator(const huge_page_allocator<U>&) {}

  T* allocate(std::size_t n) { return static_cast<T*>(simd::allocate(n * sizeof(T))); }
  void deallocate(T* memory, std::size_t n) { simd::deallocate(memory, n * sizeof(T)); }
  friend bool operator==(huge_page_allocator, huge_page_allocator) { return true; }
};

/// A key, and the row of its batch that waits for the code.
template <class Key>
struct query {
  Key key;
  std::size_t row;
};

template <class Key>
class code_table {
 public:
  /// Sets `codes[row]` for each query, with a new code of `owner` for a new key. Uses up `queries`.
  [[gnu::noinline]] void answer(std::span<query<Key>> queries, std::uint32_t* codes,
                                key_encoder& owner) {
    std::size_t unknown = 0;
    {
      const std::shared_lock reading(mutex_);
      unknown = find_known(queries, codes);
    }
    if (unknown == 0) return;
    const std::unique_lock writing(mutex_);
    for (std::size_t i = 0; i < unknown; ++i) {
      if (i + lookahead < unknown) prefetch(queries[i + lookahead].key);
      const Key& key = queries[i].key;
      const auto add = [&](const auto& construct) { construct(key, owner.new_codes(1)); };
      codes[queries[i].row] = map_.lazy_emplace(key, add)->second;
    }
  }

  /// Whoever takes the owner's codes for other keys must hold it.
  std::shared_mutex& mutex() { return mutex_; }

 private:
  static constexpr std::size_t cached_entries = 8192;  // these stay in a level 2 cache
  static constexpr std::size_t lookahead = 16;         // about the misses that a core can overlap

  // Inlined throughout, since GCC drops a call that does nothing but prefetch.
  [[gnu::always_inline, gnu::flatten]] void prefetch(const Key& key) const { map_.prefetch(key); }

  /// Moves the queries that it cannot answer to the front, and returns their number.
  [[gnu::flatten]] std::size_t find_known(std::span<query<Key>> queries,
                                          std::uint32_t* codes) const {
    const std::size_t ahead = map_.size() > cached_entries ? lookahead : queries.size();
    std::size_t unknown = 0;
    for (std::size_t i = 0; i < queries.size(); ++i) {
      if (i + ahead < queries.size()) prefetch(queries[i + ahead].key);
      const auto found = map_.find(queries[i].key);
      if (found != map_.end()) [[likely]] {
        codes[queries[i].row] = found->second;
      } else {
        queries[unknown++] = queries[i];
      }
    }
    return unknown;
  }

  std::shared_mutex mutex_;
  absl::flat_hash_map<Key, std::uint32_t, absl::Hash<Key>, std::equal_to<>,
                      huge_page_allocator<std::pair<const Key, std::uint32_t>>>
      map_;
};

}  // namespace upsweep::tables
