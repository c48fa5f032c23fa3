// Products for which BLAS has no routine: with a bfloat16 matrix, and with a sparse one of ones.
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

// Adds the rows of `table` at `sources` to the rows of `result` at `targets`.
void pool_rows(const py::buffer& table_, const py::buffer& sources_, const py::buffer& result_,
               const py::buffer& targets_) {
  const Array table(table_), result(result_, true);
  require(table.rank() == 2 && result.rank() == 2 && table.shape()[1] == result.shape()[1],
          "the table and the result need rows of one length");
  const Indices sources = positions_within(Array(sources_), table.shape()[0]);
  const Indices targets = positions_within(Array(targets_), result.shape()[0]);
  require(sources.size() == targets.size(), "each source needs a target");
  for_floats(table, [&](auto zero) {
    using T = decltype(zero);
    const T* rows = table.data<T>();
    T* sums = result.data<T>();
    for_each(sources.size(), [&, width = table.shape()[1]](Index at) {
      const T* row = rows + sources[at] * width;
      T* total = sums + targets[at] * width;
      independently(width, [=](Index i) { total[i] += row[i]; });
    });
  });
}

}  // namespace

void add_products(py::module_& module) {
  module.def("linear_bfloat16", linear_bfloat16);
  module.def("pool_rows", pool_rows);
}

}  // namespace tensorcompat::cpu
