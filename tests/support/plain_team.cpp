// Stands in for src/parallel/team.cpp under the thread sanitizer, which cannot see the ordering
// that an uninstrumented oneTBB gives. The linker then leaves the library's version out.
#include <upsweep/detail/parallel/team.hpp>

#include <future>
#include <vector>

void upsweep::parallel::run_team(int size, detail::function_ref<void(int)> body) {
  std::vector<std::future<void>> members;
  for (int member = 1; member < size; ++member) {
    members.push_back(std::async(std::launch::async, body, member));
  }
  if (size > 0) body(0);
  for (auto& member : members) member.get();
}
