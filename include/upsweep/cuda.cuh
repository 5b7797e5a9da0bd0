// Scans on an NVIDIA GPU, with the bits of upsweep's CPU scans. Header-only; needs -std=c++20.
#pragma once

#include <upsweep/cuda/block_scan.cuh>
#include <upsweep/cuda/recurrence.cuh>
#include <upsweep/cuda/scan.cuh>
#include <upsweep/cuda/segmented.cuh>
#include <upsweep/cuda/warp_scan.cuh>
