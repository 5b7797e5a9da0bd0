// Built at -O0 and with -ffast-math, neither of which may change a bit.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <list>
#include <vector>

#include <upsweep/upsweep.hpp>

int main() {
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };

  // The least subnormal, which -ffast-math flushes to zero for the whole process.
  std::vector<float> tiny(1 << 20, std::bit_cast<float>(1U));
  upsweep::inclusive_scan(tiny, tiny);

  std::deque<float> ones(1 << 20, 1);  // a plain loop from 2^24 would never move
  upsweep::inclusive_scan(ones, ones, std::plus<>(), 0x1p24F);

  std::vector<float> zero{std::bit_cast<float>(1U << 31)};
  upsweep::inclusive_scan(zero, zero);

  // A list is summed by a loop that is compiled here.
  std::vector<float> thirds(600000);
  for (std::size_t i = 0; i < thirds.size(); ++i) thirds[i] = static_cast<float>(i % 101) / 3;
  std::list<float> list(thirds.begin(), thirds.end());
  upsweep::numeric::inclusive_scan(list.begin(), list.end(), list.begin());
  upsweep::inclusive_scan(thirds, thirds);

  std::printf("%x %x %x\n", bits(tiny.back()), bits(ones.back()), bits(zero[0]));
  const bool right = bits(tiny.back()) == 1U << 20 && bits(ones.back()) == bits(0x1.1p24F) &&
                     bits(zero[0]) == 1U << 31 &&
                     std::equal(list.begin(), list.end(), thirds.begin());
  return right ? 0 : 1;
}
