// Results whose elements each read a few positions along every axis of a plane.
#include <pybind11/stl.h>

#include <algorithm>
#include <array>

#include "cpu/arrays.h"
#include "cpu/layers.h"

namespace tensorcompat::cpu {
namespace {

namespace py = pybind11;

// Applies a sparse matrix along the middle of three axes: each of its entries adds a weight times
// the input at a source to the result at a target.
void resample_axis(const py::buffer& input_buffer, const py::buffer& result_buffer,
                   const py::buffer& source_buffer, const py::buffer& target_buffer,
                   const py::buffer& weight_buffer) {
  Array input(input_buffer), result(result_buffer, true), weight_array(weight_buffer);
  require(input.rank() == 3 && result.rank() == 3 && input.shape()[0] == result.shape()[0] &&
              input.shape()[2] == result.shape()[2],
          "the input and the result may differ only along the middle of three axes");
  const Index outer = input.shape()[0], size = input.shape()[1], inner = input.shape()[2];
  const Index count = result.shape()[1], entries = weight_array.size();
  const Indices sources = positions_within(Array(source_buffer), size);
  const Indices targets = positions_within(Array(target_buffer), count);
  require(Index(sources.size()) == entries && Index(targets.size()) == entries,
          "each entry needs a source, a target and a weight");
  for_numbers(input, [&](auto zero) {
    using T = decltype(zero);
    const T *from = input.data<T>(), *weights = weight_array.data<T>();
    T* to = result.data<T>();
    py::gil_scoped_release unlocked;
    std::vector<T> initial(count);  // A sum from -0.0 keeps the sign of a copied zero.
    for (Index target : targets) initial[target] = -zero;
    for (Index block = 0; block < outer; ++block, from += size * inner, to += count * inner) {
      if (inner == 1) {
        std::copy(initial.begin(), initial.end(), to);
        for (Index at = 0; at < entries; ++at) to[targets[at]] += weights[at] * from[sources[at]];
        continue;
      }
      for (Index at = 0; at < count; ++at) std::fill_n(to + at * inner, inner, initial[at]);
      for (Index at = 0; at < entries; ++at) {
        const T *source = from + sources[at] * inner, weight = weights[at];
        T* target = to + targets[at] * inner;
        for (Index element = 0; element < inner; ++element) {
          target[element] += weight * source[element];
        }
      }
    }
  });
}

// The first and last position of each window along one axis, as (1 or planes, windows, 2).
struct AxisWindows {
  Indices bounds;
  Index count = 0, step = 1;
  bool shared = true;

  const Index* of(Index plane, Index window) const {
    return bounds.data() + ((shared ? 0 : plane) * count + window) * 2;
  }
};

// The flat position of the largest element of each window. The first of equal elements wins, and
// the last NaN wins over all. `input` is (planes, depth, height, width).
void window_argmax(const py::buffer& input_buffer, const py::buffer& result_buffer,
                   const std::array<py::buffer, 3>& bounds_buffers,
                   const std::array<int, 3>& dilation) {
  Array input(input_buffer), result(result_buffer, true);
  require(input.rank() == 4 && result.rank() == 4 && input.shape()[0] == result.shape()[0],
          "the input and the result need the same planes, of three axes");
  const Indices& shape = input.shape();
  std::array<AxisWindows, 3> axes;
  for (int axis = 0; axis < 3; ++axis) {
    Array table(bounds_buffers[axis]);
    require(table.rank() == 3 && (table.shape()[0] == 1 || table.shape()[0] == shape[0]) &&
                table.shape()[1] == result.shape()[axis + 1] && table.shape()[2] == 2 &&
                dilation[axis] > 0,
            "the windows do not fit the result");
    axes[axis] = {positions_within(table, shape[axis + 1]), table.shape()[1], dilation[axis],
                  table.shape()[0] == 1};
  }
  const AxisWindows &deep = axes[0], &high = axes[1], &wide = axes[2];
  auto search = [&](auto zero) {
    using T = decltype(zero);
    const T* values = input.data<T>();
    int64_t* found = result.data<int64_t>();
    py::gil_scoped_release unlocked;
    Indices rows;
    for (Index plane = 0; plane < shape[0]; ++plane, values += shape[1] * shape[2] * shape[3]) {
      for (Index band = 0; band < deep.count * high.count; ++band) {
        const Index *zs = deep.of(plane, band / high.count),
                    *ys = high.of(plane, band % high.count);
        rows.clear();
        for (Index z = zs[0]; z <= std::max(zs[0], zs[1]); z += deep.step) {
          for (Index y = ys[0]; y <= std::max(ys[0], ys[1]); y += high.step) {
            rows.push_back((z * shape[2] + y) * shape[3]);
          }
        }
        for (Index window = 0; window < wide.count; ++window) {
          const Index* xs = wide.of(plane, window);
          Index best = rows[0] + xs[0], last_nan = -1;
          T largest = values[best];
          for (Index row : rows) {
            for (Index at = row + xs[0], last = row + xs[1]; at <= last; at += wide.step) {
              const T value = values[at];
              best += (at - best) * (value > largest);  // A branch here is mispredicted.
              largest = std::max(largest, value);
              if (value != value) last_nan = at;
            }
          }
          *found++ = last_nan < 0 ? best : last_nan;
        }
      }
    }
  };
  input.holds<int64_t>() ? search(int64_t{}) : for_floats(input, search);
}

}  // namespace

void add_resampling(py::module_& module) {
  module.def("resample_axis", resample_axis);
  module.def("window_argmax", window_argmax);
}

}  // namespace tensorcompat::cpu
