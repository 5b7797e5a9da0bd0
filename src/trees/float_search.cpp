#include <upsweep/detail/trees/float_search.hpp>

namespace upsweep::detail {

std::size_t search_from(std::size_t guess, std::size_t n, function_ref<bool(std::size_t)> exceeds) {
  // The answer is in [low, high]. Steps away from the guess double until one overshoots.
  std::size_t low = 0;
  std::size_t high = n;
  const auto narrow = [&](std::size_t i) {
    const bool above = exceeds(i);
    (above ? high : low) = above ? i : i + 1;
    return above;
  };
  std::size_t step = 1;
  if (guess >= n || narrow(guess)) {
    while (step <= high - low && narrow(high - step)) step *= 2;
  } else {
    while (step <= high - low && !narrow(low + step - 1)) step *= 2;
  }
  while (low < high) narrow(low + (high - low) / 2);
  return low;
}

}  // namespace upsweep::detail
