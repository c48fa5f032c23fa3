// Loops over images, for the port's kernels where Paddle's are slow on the CPU.
#pragma once

#include <pybind11/pybind11.h>

namespace tensorcompat::cpu {

void add_convolution(pybind11::module_& module);
void add_normalization(pybind11::module_& module);
void add_resampling(pybind11::module_& module);

}  // namespace tensorcompat::cpu
