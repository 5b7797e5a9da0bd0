#include <upsweep/detail/networks/sweeps.hpp>

namespace upsweep::detail {

template struct sweep_levels<std::int32_t, plus>;
template struct sweep_levels<std::uint32_t, plus>;
template struct sweep_levels<std::int64_t, plus>;
template struct sweep_levels<std::uint64_t, plus>;

}  // namespace upsweep::detail
