// The parts of a convolution that are no product of matrices.
#include <pybind11/stl.h>

#include <algorithm>
#include <limits>

#include "cpu/arrays.h"
#include "cpu/spatial.h"

namespace tensorcompat::cpu {
namespace {

namespace py = pybind11;

// `a * b + c` for sizes, small enough that no offset made of them overflows.
Index checked(Index a, Index b, Index c) {
  constexpr Index kLimit = std::numeric_limits<Index>::max() / 256;
  require(a >= 0 && b >= 0 && c >= 0 && c <= kLimit && (b == 0 || a <= (kLimit - c) / b),
          "the windows of a convolution are too large");
  return a * b + c;
}

// Offsets in a padded copy of one plane, in which every window lies whole.
struct Windows {
  Indices image_rows{0}, result_rows{0}, taps{0};
  Index image_width = 1, result_width = 1, step = 1, padded_area = 1;

  Windows(const Index* sizes, const Index* kernel, const Index* counts, const Indices& stride,
          const Indices& padding, const Indices& dilation) {
    require(padding.size() == stride.size() && dilation.size() == stride.size(),
            "stride, padding and dilation need a value for each axis");
    for (size_t axis = 0; axis < stride.size(); ++axis) {
      Index reach = checked(kernel[axis] - 1, dilation[axis], 1);
      Index extent = std::max(checked(sizes[axis], 1, padding[axis]),
                              checked(counts[axis] - 1, stride[axis], reach));
      padded_area = checked(padded_area, extent, 0);
      bool last = axis + 1 == stride.size();
      extend(image_rows, extent, padding[axis], 1, last ? 1 : sizes[axis]);
      extend(result_rows, extent, 0, stride[axis], last ? 1 : counts[axis]);
      extend(taps, extent, 0, dilation[axis], kernel[axis]);
      image_width = sizes[axis], result_width = counts[axis], step = stride[axis];
    }
  }

  static void extend(Indices& offsets, Index extent, Index first, Index step, Index count) {
    Indices longer;
    for (Index offset : offsets) {
      for (Index at = 0; at < count; ++at) longer.push_back(offset * extent + first + at * step);
    }
    offsets = std::move(longer);
  }

  Index image_area() const { return image_rows.size() * image_width; }
  Index result_area() const { return result_rows.size() * result_width; }
};

// Calls `visit(cell, element)` with the offsets of each element in the padded and the dense plane.
template <class Visit>
void each_element(const Indices& rows, Index width, Index step, Visit visit) {
  Index element = 0;
  for (Index row : rows) {
    if (step == 1) {  // apart, so that it is vectorized
      for (Index at = 0; at < width; ++at) visit(row + at, element + at);
    } else {
      for (Index at = 0; at < width; ++at) visit(row + at * step, element + at);
    }
    element += width;
  }
}

// Copies the windows of `image` (batch, channels, *sizes) to `columns` (channels, *kernel, batch,
// *counts), or with `adjoint` sums the columns into the image.
void unfold_windows(const py::buffer& image_buffer, const py::buffer& columns_buffer,
                    const Indices& stride, const Indices& padding, const Indices& dilation,
                    bool adjoint) {
  Array image(image_buffer, adjoint), columns(columns_buffer, !adjoint);
  Index rank = stride.size();
  require(image.rank() == rank + 2 && columns.rank() == 2 * rank + 2 &&
              image.shape()[0] == columns.shape()[rank + 1] &&
              image.shape()[1] == columns.shape()[0],
          "the columns do not fit the image");
  const Index *shape = columns.shape().data(), batch = image.shape()[0];
  const Windows windows(image.shape().data() + 2, shape + 1, shape + rank + 2, stride, padding,
                        dilation);
  for_numbers(image, [&](auto zero) {
    using T = decltype(zero);
    T *planes = image.data<T>(), *all_columns = columns.data<T>();
    py::gil_scoped_release unlocked;
    std::vector<T> padded(windows.padded_area);
    for (Index channel = 0; channel < shape[0]; ++channel) {
      for (Index sample = 0; sample < batch; ++sample) {
        T* plane = planes + (sample * shape[0] + channel) * windows.image_area();
        if (adjoint) {
          std::fill(padded.begin(), padded.end(), zero);
        } else {
          each_element(windows.image_rows, windows.image_width, 1,
                       [&](Index cell, Index element) { padded[cell] = plane[element]; });
        }
        Index row = channel * windows.taps.size();
        for (Index tap : windows.taps) {
          T* __restrict column = all_columns + (row++ * batch + sample) * windows.result_area();
          T* __restrict cells = padded.data() + tap;
          if (adjoint) {
            each_element(windows.result_rows, windows.result_width, windows.step,
                         [=](Index cell, Index element) { cells[cell] += column[element]; });
          } else {
            each_element(windows.result_rows, windows.result_width, windows.step,
                         [=](Index cell, Index element) { column[element] = cells[cell]; });
          }
        }
        if (adjoint) {
          each_element(windows.image_rows, windows.image_width, 1,
                       [&](Index cell, Index element) { plane[element] = padded[cell]; });
        }
      }
    }
  });
}

enum Unknown { kImage, kWeight, kResult };

// Rows are often too short to vectorize, so several planes are interleaved, one in each lane.
constexpr Index kLanes = 8;

template <class T>
struct Lanes {
  T of[kLanes] = {};

  void add_product(Lanes a, Lanes b) {
    for (Index lane = 0; lane < kLanes; ++lane) of[lane] += a.of[lane] * b.of[lane];
  }
};

template <class T>
void depthwise_planes(T* image, T* weight, T* result, Index planes, Index channels,
                      const Windows& windows, int unknown) {
  const Index taps = windows.taps.size(), area = windows.result_area();
  Indices corners;
  each_element(windows.result_rows, windows.result_width, windows.step,
               [&](Index cell, Index) { corners.push_back(cell); });
  std::vector<Lanes<T>> padded(windows.padded_area), filter(taps), outputs(area);
  if (unknown == kWeight) std::fill_n(weight, channels * taps, T{});

  for (Index first = 0; first < planes; first += kLanes) {
    // Moves the known operands into the lanes, or the unknown one out of them.
    auto transfer = [&](bool out) {
      for (Index lane = 0; lane < std::min(kLanes, planes - first); ++lane) {
        auto move = [=](T& dense, Lanes<T>& lanes) {
          out ? dense = lanes.of[lane] : lanes.of[lane] = dense;
        };
        Index plane = first + lane;
        if (out == (unknown == kImage)) {
          T* pixels = image + plane * windows.image_area();
          each_element(windows.image_rows, windows.image_width, 1,
                       [&](Index cell, Index element) { move(pixels[element], padded[cell]); });
        }
        if (out == (unknown == kWeight)) {
          T* own = weight + plane % channels * taps;
          for (Index tap = 0; tap < taps; ++tap) {
            out ? own[tap] += filter[tap].of[lane] : filter[tap].of[lane] = own[tap];
          }
        }
        if (out == (unknown == kResult)) {
          for (Index at = 0; at < area; ++at) move(result[plane * area + at], outputs[at]);
        }
      }
    };
    transfer(false);
    if (unknown == kResult) std::fill(outputs.begin(), outputs.end(), Lanes<T>{});
    if (unknown == kImage) std::fill(padded.begin(), padded.end(), Lanes<T>{});
    for (Index tap = 0; tap < taps; ++tap) {
      Lanes<T>* cells = padded.data() + windows.taps[tap];
      Lanes<T> factor = filter[tap], total;
      if (unknown == kResult) {
        for (Index at = 0; at < area; ++at) outputs[at].add_product(factor, cells[corners[at]]);
      } else if (unknown == kImage) {
        for (Index at = 0; at < area; ++at) cells[corners[at]].add_product(factor, outputs[at]);
      } else {
        for (Index at = 0; at < area; ++at) total.add_product(cells[corners[at]], outputs[at]);
        filter[tap] = total;
      }
    }
    transfer(true);
  }
}

// A convolution of each channel by itself. Writes the `unknown` operand from the other two: the
// result, or the gradient of the image or the weight when `result` holds the result's gradient.
void depthwise_convolution(const py::buffer& image_buffer, const py::buffer& weight_buffer,
                           const py::buffer& result_buffer, const Indices& stride,
                           const Indices& padding, const Indices& dilation, int unknown) {
  Array image(image_buffer, unknown == kImage), weight(weight_buffer, unknown == kWeight);
  Array result(result_buffer, unknown == kResult);
  Index rank = stride.size() + 2;
  require(unknown >= kImage && unknown <= kResult && image.rank() == rank &&
              weight.rank() == rank && result.rank() == rank,
          "the operands of a convolution need one rank");
  Index batch = image.shape()[0], channels = image.shape()[1];
  require(result.shape()[0] == batch && result.shape()[1] == channels &&
              weight.shape()[0] == channels && weight.shape()[1] == 1,
          "the operands of a depthwise convolution need the same channels");
  const Windows windows(image.shape().data() + 2, weight.shape().data() + 2,
                        result.shape().data() + 2, stride, padding, dilation);
  for_numbers(image, [&](auto zero) {
    using T = decltype(zero);
    T *pixels = image.data<T>(), *filters = weight.data<T>(), *outputs = result.data<T>();
    py::gil_scoped_release unlocked;
    depthwise_planes(pixels, filters, outputs, batch * channels, channels, windows, unknown);
  });
}

}  // namespace

void add_convolution(py::module_& module) {
  module.def("unfold_windows", unfold_windows);
  module.def("depthwise_convolution", depthwise_convolution);
}

}  // namespace tensorcompat::cpu
