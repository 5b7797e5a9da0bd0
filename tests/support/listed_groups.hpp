// Groups for the kernels of tables, from codes that a test has listed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tables/grouping.hpp"

namespace upsweep::test {

class listed_groups final : public tables::grouping {
 public:
  explicit listed_groups(const std::vector<std::uint32_t>& codes) : codes_(codes) {}

  [[nodiscard]] std::size_t size() const override { return codes_.size(); }

  void for_each_batch(bool reverse, threads /*limit*/,
                      detail::function_ref<void(const tables::batch&)> consume) override {
    std::size_t count = 1;
    for (std::size_t done = 0; done < size(); done += tables::batch_rows) {
      const std::size_t n = std::min(tables::batch_rows, size() - done);
      const std::size_t first = reverse ? size() - done - n : done;
      const std::uint32_t* const codes = &codes_[first];
      count = std::max<std::size_t>(count, *std::max_element(codes, codes + n) + 1);
      consume({first, n, codes, count});
    }
  }

 private:
  const std::vector<std::uint32_t>& codes_;
};

}  // namespace upsweep::test
