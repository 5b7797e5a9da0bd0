target_sources(upsweep PRIVATE bidiagonal.cpp higher_order.cpp polynomial.cpp regrouped.cpp
                               slices.cpp solve.cpp tensors.cpp)
upsweep_add_kernels(upsweep kernels.cpp slice_kernels.cpp)
