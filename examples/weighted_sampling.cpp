// Draws raffle winners without replacement: each in proportion to the tickets held, and none twice.
#include <cstdio>
#include <random>
#include <vector>

#include <upsweep/trees.hpp>

int main() {
  // Of a million entrants, every fourth holds no ticket and every fourth holds three.
  std::vector<double> tickets(1000000);
  for (std::size_t i = 0; i < tickets.size(); ++i) tickets[i] = static_cast<double>(i % 4);
  upsweep::wide_tree<double> weights(tickets);

  std::mt19937_64 generator(1);
  int winners[4] = {};
  for (int draw = 0; draw < 6000; ++draw) {
    const std::size_t winner = upsweep::weighted_index(weights, generator);
    weights.set(winner, 0);
    ++winners[winner % 4];
  }

  for (int held = 0; held < 4; ++held) {
    std::printf("%4d winners held %d tickets (expect about %d)\n", winners[held], held,
                1000 * held);
  }
  std::printf("%.0f tickets are left\n", weights.total());
}
