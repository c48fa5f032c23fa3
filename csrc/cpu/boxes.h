#pragma once

#include <pybind11/pybind11.h>

namespace tensorcompat::cpu {

void add_boxes(pybind11::module_& module);

}  // namespace tensorcompat::cpu
