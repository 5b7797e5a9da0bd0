#include "simd/targets.hpp"

#include <hwy/targets.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

namespace upsweep {
namespace {

struct isa_entry {
  isa set;
  std::string_view name;
  std::int64_t target;
};

constexpr std::array<isa_entry, 5> isa_table{{{isa::scalar, "scalar", HWY_SCALAR},
                                              {isa::sse4, "sse4", HWY_SSE4},
                                              {isa::avx2, "avx2", HWY_AVX2},
                                              {isa::avx512, "avx512", HWY_AVX3},
                                              {isa::neon, "neon", UPSWEEP_NEON}}};

bool runs_here(const isa_entry& entry) {
  // Every AArch64 processor has NEON, though Highway 1.0.3 reports it only along with AES.
  const std::int64_t usable = ((hwy::SupportedTargets() | UPSWEEP_NEON) & HWY_TARGETS) | HWY_SCALAR;
  return (usable & entry.target) != 0;
}

// A worker's first kernel comes here after others have written, so this allocates nothing.
isa best_within(std::optional<isa> cap) {
  isa best = isa::scalar;
  for (const isa_entry& entry : isa_table) {
    const bool within =
        !cap || (entry.set <= *cap && (entry.set == isa::neon) == (*cap == isa::neon));
    if (within && runs_here(entry)) best = entry.set;
  }
  return best;
}

isa isa_from_environment() {
  const char* setting = std::getenv("UPSWEEP_ISA");
  if (setting == nullptr || *setting == '\0') return best_within({});
  for (const isa_entry& entry : isa_table) {
    if (entry.name == setting) return best_within(entry.set);
  }
  throw std::invalid_argument(
      "upsweep: UPSWEEP_ISA must be scalar, sse4, avx2, avx512 or neon, not '" +
      std::string(setting) + "'");
}

}  // namespace

std::atomic<int> simd::chosen_isa = -1;

std::string_view isa_name(isa set) { return isa_table.at(static_cast<std::size_t>(set)).name; }

std::vector<isa> supported_isas() {
  std::vector<isa> sets;
  for (const isa_entry& entry : isa_table) {
    if (runs_here(entry)) sets.push_back(entry.set);
  }
  return sets;
}

isa active_isa() {
  int unset = -1;
  if (simd::chosen_isa.load(std::memory_order_relaxed) == unset) {
    simd::chosen_isa.compare_exchange_strong(unset, static_cast<int>(isa_from_environment()));
  }
  return static_cast<isa>(simd::chosen_isa.load(std::memory_order_relaxed));
}

void limit_isa(isa cap) { simd::chosen_isa = static_cast<int>(best_within(cap)); }

}  // namespace upsweep
