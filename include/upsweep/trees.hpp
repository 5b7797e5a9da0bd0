// Prefix sums of data that changes.
#pragma once

#include <upsweep/trees/chunked_sums.hpp>
#include <upsweep/trees/fenwick_grid.hpp>
#include <upsweep/trees/fenwick_tree.hpp>
#include <upsweep/trees/range_fenwick_tree.hpp>
#include <upsweep/trees/sampling.hpp>
#include <upsweep/trees/segment_tree.hpp>
#include <upsweep/trees/wide_tree.hpp>
