// The parts of a convolution that are no product of matrices.
#include <pybind11/stl.h>

#include <algorithm>
#include <limits>

#include "cpu/layers.h"
#include "cpu/loops.h"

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

template <Index kCount, class Body>
void one_vector(Body body) {
  TENSORCOMPAT_GCC_PRAGMA("GCC ivdep")
  TENSORCOMPAT_GCC_PRAGMA("GCC unroll 1")
  for (Index lane = 0; lane < kCount; ++lane) body(lane);
}

// Calls `visit(cell, element)` with the offsets of each element in the padded and the dense plane.
template <class Visit>
void each_element(const Indices& rows, Index width, Index step, Visit visit) {
  Index element = 0;
  for (Index row : rows) {
    Index at = 0;
    if (step == 1) {  // Rows are short, and a vector of a fixed length needs no preparation.
      const auto one = [&](Index lane) { visit(row + at + lane, element + at + lane); };
      for (; at + 8 <= width; at += 8) one_vector<8>(one);
      for (; at + 4 <= width; at += 4) one_vector<4>(one);
    }
    TENSORCOMPAT_GCC_PRAGMA("GCC unroll 2")
    for (; at < width; ++at) visit(row + at * step, element + at);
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
    for_each(shape[0], [&](Index channel) {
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
    });
  });
}

enum Unknown { kImage, kWeight, kResult };

// Rows are often too short to vectorize, so several planes are interleaved, one in each lane.
constexpr Index kPlanes = 8;

template <class T>
struct Lanes {
  T of[kPlanes] = {};

  void add_product(const Lanes& a, const Lanes& b) {
    one_vector<kPlanes>([&](Index lane) { of[lane] += a.of[lane] * b.of[lane]; });
  }
};

// The offset of each element of a plane in its padded copy.
Indices cells_of(const Indices& rows, Index width, Index step) {
  Indices cells(rows.size() * width);
  each_element(rows, width, step, [&](Index cell, Index element) { cells[element] = cell; });
  return cells;
}

// Moves `count` consecutive planes into their lanes, or with `out` back. `place` finds an element.
template <class T, class Place>
void interleave(T* planes, Index count, Index area, bool out, Place place) {
  const auto move = [=](auto lanes) {
    for (Index at = 0; at < area; ++at) {
      T* of = place(at).of;
      if (out) {
        for (Index lane = 0; lane < lanes; ++lane) planes[lane * area + at] = of[lane];
      } else {
        for (Index lane = 0; lane < lanes; ++lane) of[lane] = planes[lane * area + at];
      }
    }
  };
  count == kPlanes ? move(std::integral_constant<Index, kPlanes>{}) : move(count);
}

template <class T>
void depthwise_planes(T* image, T* weight, T* result, Index planes, Index channels,
                      const Windows& windows, int unknown) {
  const Index taps = windows.taps.size(), area = windows.result_area(), size = windows.image_area();
  const Indices pixels = cells_of(windows.image_rows, windows.image_width, 1);
  const Indices corners = cells_of(windows.result_rows, windows.result_width, windows.step);
  std::vector<Lanes<T>> memory(windows.padded_area + taps + area);
  Lanes<T>*padded = memory.data(), *filter = padded + windows.padded_area, *outputs = filter + taps;
  const Index *pixel = pixels.data(), *corner = corners.data(), *offsets = windows.taps.data();
  if (unknown == kWeight) std::fill_n(weight, channels * taps, T{});

  for_each((planes + kPlanes - 1) / kPlanes, [=](Index block) {
    const Index first = block * kPlanes, count = std::min(kPlanes, planes - first);
    // Moves the known operands into the lanes, or the unknown one out of them.
    const auto transfer = [=](bool out) {
      if (out == (unknown == kImage)) {
        interleave(image + first * size, count, size, out,
                   [=](Index at) -> auto& { return padded[pixel[at]]; });
      }
      if (out == (unknown == kResult)) {
        interleave(result + first * area, count, area, out,
                   [=](Index at) -> auto& { return outputs[at]; });
      }
      for (Index lane = 0; lane < count && out == (unknown == kWeight); ++lane) {
        T* own = weight + (first + lane) % channels * taps;
        for (Index tap = 0; tap < taps; ++tap) {
          out ? own[tap] += filter[tap].of[lane] : filter[tap].of[lane] = own[tap];
        }
      }
    };
    transfer(false);
    if (unknown == kResult) std::fill_n(outputs, area, Lanes<T>{});
    if (unknown == kImage) std::fill(padded, filter, Lanes<T>{});
    if (unknown == kWeight) std::fill_n(filter, taps, Lanes<T>{});
    for (Index start = 0; start < area; start += 64) {  // a stretch that stays in the cache
      const Index stop = std::min(area, start + 64);
      for (Index tap = 0; tap < taps; ++tap) {
        Lanes<T>*cells = padded + offsets[tap], factor = filter[tap];
        if (unknown == kResult) {
          for (Index at = start; at < stop; ++at)
            outputs[at].add_product(factor, cells[corner[at]]);
        } else if (unknown == kImage) {
          for (Index at = start; at < stop; ++at)
            cells[corner[at]].add_product(factor, outputs[at]);
        } else {
          for (Index at = start; at < stop; ++at)
            factor.add_product(cells[corner[at]], outputs[at]);
          filter[tap] = factor;
        }
      }
    }
    transfer(true);
  });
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
