// Feeds a kernel the codes of its rows, which other threads find a little ahead of it.
#pragma once

#include <cstddef>

#include "python/tables/keys.hpp"
#include "tables/column.hpp"
#include "tables/grouping.hpp"

namespace upsweep::tables {

/// The kernel stays on the calling thread, so that its groups' states stay in one cache. The
/// other threads also get the pages of `fresh`, its result.
class key_pipeline final : public grouping {
 public:
  key_pipeline(key_encoder& keys, detail::any_array fresh) : keys_(keys), fresh_(fresh) {}

  [[nodiscard]] std::size_t size() const override { return keys_.size(); }
  void for_each_batch(bool reverse, threads limit,
                      detail::function_ref<void(const batch&)> consume) override;

 private:
  key_encoder& keys_;
  detail::any_array fresh_;
};

}  // namespace upsweep::tables
