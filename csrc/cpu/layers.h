// Loops for the kernels of layers, where Paddle's are slow or inexact on the CPU.
#pragma once

#include "cpu/arrays.h"

namespace tensorcompat::cpu {

// A copy, which no other thread can change once it is checked.
inline Indices positions_within(const Array& array, Index size) {
  const int64_t* data = array.data<int64_t>();
  Indices positions(data, data + array.size());
  for (Index at : positions) require(at >= 0 && at < size, "a position is out of range");
  return positions;
}

void add_activations(pybind11::module_& module);
void add_convolution(pybind11::module_& module);
void add_normalization(pybind11::module_& module);
void add_products(pybind11::module_& module);
void add_recurrence(pybind11::module_& module);
void add_resampling(pybind11::module_& module);

}  // namespace tensorcompat::cpu
