// Exponential decay over many spans of time.
#pragma once

#include <cstddef>

namespace upsweep::tables {

/// Replaces each of the `n` spans by exp(-rate * span). Neither may be negative.
void decay_over(double rate, double* spans, std::size_t n);

}  // namespace upsweep::tables
