// Which instruction set the compiled kernels use. It never changes a result.
#pragma once

#include <string_view>
#include <vector>

namespace upsweep {

enum class isa { scalar, sse4, avx2, avx512, neon };

/// The name that UPSWEEP_ISA takes.
std::string_view isa_name(isa set);

/// The instruction sets that this build can run on this machine, slowest first.
std::vector<isa> supported_isas();

/// The best supported set within the cap. Throws std::invalid_argument if UPSWEEP_ISA is unknown.
isa active_isa();

/// Sets the cap for the whole process, in place of UPSWEEP_ISA. A set of another architecture
/// leaves only `scalar`.
void limit_isa(isa cap);

}  // namespace upsweep
