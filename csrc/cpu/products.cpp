// Products with a bfloat16 matrix, for which BLAS has no routine.
#include "cpu/layers.h"
#include "cpu/loops.h"

namespace tensorcompat::cpu {
namespace {

namespace py = pybind11;

float widened(uint16_t half) { return same_bits<float>(uint32_t{half} << 16); }

// The products of `kRows` rows with one of the weight. Their sums overlap in the processor.
template <Index kRows>
void dot_products(const float* x, const uint16_t* w, Index width, float* y, Index stride) {
  float lanes[kRows][kLanes] = {};
  const Index whole = width / kLanes * kLanes;
  for (Index at = 0; at < whole; at += kLanes) {
    TENSORCOMPAT_GCC_PRAGMA("GCC unroll 1")
    for (Index lane = 0; lane < kLanes; ++lane) {
      const float factor = widened(w[at + lane]);
      for (Index row = 0; row < kRows; ++row)
        lanes[row][lane] += x[row * width + at + lane] * factor;
    }
  }
  for (Index row = 0; row < kRows; ++row) {
    float total = sum(kLanes, [&](Index lane) { return lanes[row][lane]; });
    for (Index at = whole; at < width; ++at) total += x[row * width + at] * widened(w[at]);
    y[row * stride] = total;
  }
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
    Index row = 0;
    for (; row + 4 <= rows; row += 4) {
      dot_products<4>(x + row * width, w, width, y + row * outputs + output, outputs);
    }
    for (; row < rows; ++row) {
      dot_products<1>(x + row * width, w, width, y + row * outputs + output, outputs);
    }
  });
}

}  // namespace

void add_products(py::module_& module) { module.def("linear_bfloat16", linear_bfloat16); }

}  // namespace tensorcompat::cpu
