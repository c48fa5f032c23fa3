#include "shapes/tensor.h"

#include "shapes/error.h"

namespace tensorcompat::shapes {

void Dims::make_room() {
  if (size_ == kMaxRank) fail(Fault::kValue, "the rank is past the limit of ", kMaxRank);
  if (spilled_) return;
  spilled_ = std::make_unique<Spilled>();
  std::copy(inline_.begin(), inline_.end(), spilled_->begin());
}

std::string to_string(const Dims& dims) {
  std::string text = "[";
  for (int axis = 0; axis < dims.size(); ++axis) {
    text += (axis ? ", " : "") + std::to_string(dims[axis]);
  }
  return text + "]";
}

}  // namespace tensorcompat::shapes
