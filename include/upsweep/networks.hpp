// Prefix networks: their definitions, their check, and ways to run them.
#pragma once

#include <upsweep/networks/network.hpp>
#include <upsweep/networks/run.hpp>
#include <upsweep/networks/sweeps.hpp>
