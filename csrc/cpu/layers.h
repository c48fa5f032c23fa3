// Loops for the kernels of layers, where Paddle's are slow or inexact on the CPU.
#pragma once

#include <pybind11/pybind11.h>

namespace tensorcompat::cpu {

void add_activations(pybind11::module_& module);
void add_convolution(pybind11::module_& module);
void add_normalization(pybind11::module_& module);
void add_products(pybind11::module_& module);
void add_recurrence(pybind11::module_& module);
void add_resampling(pybind11::module_& module);

}  // namespace tensorcompat::cpu
