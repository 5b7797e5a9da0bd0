// Everything in upsweep that needs neither MPI nor CUDA.
#pragma once

#include <upsweep/operators/builtin.hpp>
#include <upsweep/operators/traits.hpp>
#include <upsweep/parallel/threads.hpp>
#include <upsweep/scan/axis.hpp>
#include <upsweep/scan/scan.hpp>
#include <upsweep/simd/isa.hpp>
