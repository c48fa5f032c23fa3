// Which views of a tensor a write may touch. A view's box is the lowest and the highest of its
// base's coordinates, as bytes: a pair of integers for each of the base's steps through memory.
#include "cpu/boxes.h"

#include <pybind11/stl.h>

#include <cstring>
#include <string_view>

#include "cpu/arrays.h"

namespace tensorcompat::cpu {
namespace {

namespace py = pybind11;

struct Range {
  Index low, high;
};

// Takes whole steps off `distance`, which is left at 0 or more, and returns how many.
Index take_steps(Index& distance, Index step) {
  const Index count = distance / step - (distance % step < 0);
  distance -= count * step;
  return count;
}

// `steps` descend to 1. They, `distance` and `item_size` count bytes, and `strides` elements.
py::bytes bounding_box(const Indices& steps, Index distance, Index item_size, const Indices& shape,
                       const Indices& strides) {
  require(!steps.empty() && shape.size() == strides.size(), "this is no layout of a view");
  std::vector<Range> box;
  for (Index step : steps) {
    require(step > 0, "a step must be positive");
    const Index first = take_steps(distance, step);
    box.push_back({first, first});
  }
  box.back().high += item_size - 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Index move = shape[axis] > 1 ? strides[axis] * item_size : 0;
    for (size_t dim = 0; dim < box.size(); ++dim) {
      box[dim].high += (shape[axis] - 1) * take_steps(move, steps[dim]);
    }
  }
  Index inner = 0;
  for (size_t dim = box.size() - 1; dim > 0; --dim) {
    inner += box[dim].high * steps[dim];
    if (inner >= steps[dim - 1]) {  // It runs over the end of a row, into the next ones.
      box[dim - 1].high += inner / steps[dim - 1];
      for (size_t later = dim; later < box.size(); ++later) box[later] = {0, steps[later - 1]};
      inner = steps[dim - 1] - 1;
    }
  }
  return {reinterpret_cast<const char*>(box.data()), box.size() * sizeof(Range)};
}

Range range_at(std::string_view bytes, size_t offset) {
  Range range;
  std::memcpy(&range, bytes.data() + offset, sizeof range);
  return range;
}

// The positions of those among `boxes`, which are joined end to end, that meet `box`.
Indices touching_boxes(std::string_view boxes, std::string_view box) {
  require(!box.empty() && box.size() % sizeof(Range) == 0 && boxes.size() % box.size() == 0,
          "these are not boxes of one base");
  Indices found;
  for (size_t start = 0; start < boxes.size(); start += box.size()) {
    bool meets = true;
    for (size_t offset = 0; meets && offset < box.size(); offset += sizeof(Range)) {
      const Range a = range_at(boxes, start + offset), b = range_at(box, offset);
      meets = a.low <= b.high && b.low <= a.high;
    }
    if (meets) found.push_back(static_cast<Index>(start / box.size()));
  }
  return found;
}

}  // namespace

void add_boxes(py::module_& module) {
  module.def("bounding_box", bounding_box);
  module.def("touching_boxes", touching_boxes);
}

}  // namespace tensorcompat::cpu
