// Everything in upsweep that needs neither MPI nor CUDA.
#pragma once

#include <upsweep/algorithms/bidiagonal.hpp>
#include <upsweep/algorithms/compaction.hpp>
#include <upsweep/algorithms/filter.hpp>
#include <upsweep/algorithms/higher_order.hpp>
#include <upsweep/algorithms/polynomial.hpp>
#include <upsweep/algorithms/radix_sort.hpp>
#include <upsweep/algorithms/recurrence.hpp>
#include <upsweep/algorithms/recurrence_axis.hpp>
#include <upsweep/algorithms/sliding.hpp>
#include <upsweep/algorithms/spmv.hpp>
#include <upsweep/elements/catalogue.hpp>
#include <upsweep/networks.hpp>
#include <upsweep/numeric.hpp>
#include <upsweep/operators/affine.hpp>
#include <upsweep/operators/catalogue.hpp>
#include <upsweep/operators/segmented.hpp>
#include <upsweep/operators/small_matrix.hpp>
#include <upsweep/parallel/threads.hpp>
#include <upsweep/scan/axis.hpp>
#include <upsweep/scan/grouped.hpp>
#include <upsweep/scan/scan.hpp>
#include <upsweep/scan/segmented.hpp>
#include <upsweep/simd/isa.hpp>
#include <upsweep/trees.hpp>
