#include <pybind11/pybind11.h>

#include "adapter.h"
#include "caller.h"
#include "cpu/arithmetic.h"
#include "cpu/boxes.h"
#include "cpu/buffer.h"
#include "cpu/layers.h"
#include "cpu/random_stream.h"
#include "cpu/strided.h"
#include "dim_type.h"
#include "dispatcher.h"
#include "meta_functions.h"
#include "meta_tensor.h"
#include "shape_tuple.h"
#include "size.h"
#include "symbolic.h"

PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  using namespace tensorcompat;
  if (!add_size(module.ptr()) || bind_adapter(module.ptr()) < 0 || bind_caller(module.ptr()) < 0 ||
      bind_dispatcher(module.ptr()) < 0 || bind_shape_tuple(module.ptr()) < 0) {
    throw pybind11::error_already_set();
  }
  if (!add_symbolic(module.ptr()) || !add_dim(module.ptr()) || !add_meta_tensor(module.ptr()) ||
      !add_meta_functions(module.ptr())) {
    throw pybind11::error_already_set();
  }
  if (bind_strided_copy(module.ptr()) < 0 || bind_indexed_copy(module.ptr()) < 0) {
    throw pybind11::error_already_set();
  }
  if (cpu::bind_buffer(module.ptr()) < 0) throw pybind11::error_already_set();
  if (cpu::bind_arithmetic(module.ptr()) < 0) throw pybind11::error_already_set();
  cpu::add_activations(module);
  cpu::add_boxes(module);
  cpu::add_products(module);
  cpu::add_convolution(module);
  cpu::add_normalization(module);
  cpu::add_recurrence(module);
  cpu::add_resampling(module);
  cpu::add_random(module);
}
