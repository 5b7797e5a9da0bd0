// Running balances, and the lowest of each account, from payments sorted by account.
#include <cstdio>
#include <vector>

#include <upsweep/scan/segmented.hpp>

int main() {
  const std::vector<int> account{7, 7, 7, 9, 9, 12};
  const std::vector<int> payment{100, -30, 5, 20, -25, 40};

  std::vector<int> balance(payment.size());
  upsweep::segmented_inclusive_scan(payment, upsweep::equal_keys(account), balance);

  const auto starts = upsweep::segment_starts(upsweep::equal_keys(account));
  std::vector<int> lowest(starts.size() - 1);
  upsweep::segmented_reduce(balance, upsweep::offsets(starts), lowest, upsweep::minimum{});

  for (std::size_t k = 0; k < lowest.size(); ++k) {
    std::printf("account %d:", account[starts[k]]);
    for (std::size_t i = starts[k]; i < starts[k + 1]; ++i) std::printf(" %d", balance[i]);
    std::printf(", lowest %d\n", lowest[k]);
  }
}
