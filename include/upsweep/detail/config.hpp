// What lets the operators and orders compile for the host and for a CUDA device alike.
#pragma once

#ifdef __CUDACC__
#define UPSWEEP_HOST_DEVICE __host__ __device__
// Before a host-and-device template that may be instantiated with host-only types.
#define UPSWEEP_ANY_CALLEE _Pragma("nv_exec_check_disable")
#else
#define UPSWEEP_HOST_DEVICE
#define UPSWEEP_ANY_CALLEE
#endif
