#include <upsweep/detail/parallel/team.hpp>

int main() {
  int calls = 0;
  upsweep::parallel::run_team(1, [&](int) { ++calls; });
  return calls == 1 ? 0 : 1;
}
