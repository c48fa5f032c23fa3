// Products with a bfloat16 matrix, for which BLAS has no routine.
#include <cstring>

#include "cpu/sequence.h"

namespace tensorcompat::cpu {
namespace {

namespace py = pybind11;

float widened(uint16_t half) {
  const uint32_t bits = uint32_t{half} << 16;
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// `result = input @ weight.T`. The weight is read once and never copied, which suits few rows.
void linear_bfloat16(const py::buffer& input_, const py::buffer& weight_,
                     const py::buffer& result_) {
  const Array input(input_), weight(weight_), result(result_, true);
  require(weight.rank() == 2 && weight.size() > 0, "the weight is no matrix");
  const Index outputs = weight.shape()[0], width = weight.shape()[1], rows = input.size() / width;
  require(result.size() / outputs == rows, "the result does not fit the product");
  const float* x = input.data<float>();
  const uint16_t* weights = weight.data<uint16_t>();
  float* y = result.data<float>();
  for_each(outputs, [=](Index output) {
    const uint16_t* w = weights + output * width;
    for (Index row = 0; row < rows; ++row) {
      const float* values = x + row * width;
      y[row * outputs + output] =
          sum<float>(width, [=](Index at) { return values[at] * widened(w[at]); });
    }
  });
}

}  // namespace

void add_products(py::module_& module) { module.def("linear_bfloat16", linear_bfloat16); }

}  // namespace tensorcompat::cpu
