// The threads that an execution policy allows.
#pragma once

#include <numeric>
#include <type_traits>

// libstdc++'s <numeric> declares the policies, so a program that names none is spared <execution>,
// which reads oneTBB's headers.
#ifndef _PSTL_EXECUTION_POLICY_DEFS_H
#include <execution>
#endif

#include <upsweep/detail/numbers.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::detail::numeric {

#ifdef _PSTL_EXECUTION_POLICY_DEFS_H
namespace policies = __pstl::execution;
template <class P>
concept standard_policy = policies::is_execution_policy<P>::value;
#else
namespace policies = std::execution;
template <class P>
concept standard_policy = std::is_execution_policy_v<P>;
#endif

template <class P>
concept policy = standard_policy<std::remove_cvref_t<P>> || one_of<std::remove_cvref_t<P>, threads>;

struct no_policy {};

/// `unseen` says that the call runs none of the caller's code, so that threads cannot show.
template <class P>
threads team_of([[maybe_unused]] const P& given, [[maybe_unused]] bool unseen) {
  if constexpr (one_of<P, threads>) {
    return given;
  } else if constexpr (one_of<P, no_policy>) {
    return unseen ? threads() : threads(1);
  } else if constexpr (one_of<P, policies::parallel_policy,
                              policies::parallel_unsequenced_policy>) {
    return threads();
  } else {
    return threads(1);
  }
}

}  // namespace upsweep::detail::numeric
