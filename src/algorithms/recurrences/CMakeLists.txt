target_sources(upsweep PRIVATE bidiagonal.cpp higher_order.cpp lanes.cpp polynomial.cpp
                               regrouped.cpp solve.cpp)
upsweep_add_kernels(upsweep kernels.cpp)
