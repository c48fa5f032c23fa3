#include "shapes/tensor.h"

#include "shapes/error.h"

namespace tensorcompat::shapes {
namespace {

template <class T>
std::string list_of(const PerAxis<T>& values) {
  std::string text = "[";
  for (int axis = 0; axis < values.size(); ++axis) {
    if (axis) text += ", ";
    describe(text, values[axis]);
  }
  return text + "]";
}

}  // namespace

void refuse_rank() { fail(Fault::kValue, "the rank is past the limit of ", kMaxRank); }

std::string to_string(const Shape& shape) { return list_of(shape); }
std::string to_string(const Axes& axes) { return list_of(axes); }

}  // namespace tensorcompat::shapes
