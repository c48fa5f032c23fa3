// Operations that join tensors, or pick from one.
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

constexpr int kNoAxis = -1;

DType joined_type(const std::vector<MetaTensor>& tensors) {
  if (tensors.empty()) fail(Fault::kValue, "there must be at least one tensor");
  DType dtype = tensors[0].dtype;
  for (const MetaTensor& tensor : tensors) dtype = promote_types(dtype, tensor.dtype);
  return dtype;
}

// The shape that all of `shapes` have, but for the sizes at `summed_axis`, which add up.
Dims join(const std::vector<const Dims*>& shapes, int summed_axis) {
  const Dims& first = *shapes[0];
  for (const Dims* shape : shapes) {
    if (shape->size() == first.size()) continue;
    fail(Fault::kValue, "the shapes ", first, " and ", *shape, " differ in rank");
  }
  Dims result;
  for (int axis = 0; axis < first.size(); ++axis) {
    const Dims* known = &first;
    int64_t total = 0;
    bool exact = true;
    for (const Dims* shape : shapes) {
      if (axis == summed_axis) {
        exact = exact && (*shape)[axis] != kUnknown;
        total = add(total, merge((*shape)[axis], 0));
      } else if (!can_equal((*known)[axis], (*shape)[axis])) {
        fail(Fault::kValue, "the shapes ", *known, " and ", *shape, " differ at axis ", axis);
      } else if ((*known)[axis] == kUnknown) {
        known = shape;
      }
    }
    result.push_back(axis != summed_axis ? (*known)[axis] : exact ? total : kUnknown);
  }
  return result;
}

// PyTorch leaves a tensor of shape [0] out of a concatenation, whatever the rank and axis are.
bool may_be_left_out(const Dims& shape) { return shape.size() == 1 && can_equal(shape[0], 0); }

}  // namespace

MetaTensor concat(const std::vector<MetaTensor>& tensors, int64_t axis) {
  const DType dtype = joined_type(tensors);
  const auto is_vector = [](const MetaTensor& tensor) { return tensor.rank() == 1; };
  const bool vectors_fit =
      (axis == 0 || axis == -1) && std::all_of(tensors.begin(), tensors.end(), is_vector);
  std::vector<const Dims*> shapes;
  for (const MetaTensor& tensor : tensors) {
    if (tensor.rank() == 0) {
      fail(Fault::kValue, "the shape [] at position ", &tensor - tensors.data(), " has no axis ",
           axis, " to join along");
    }
    if (vectors_fit || !may_be_left_out(tensor.shape)) shapes.push_back(&tensor.shape);
  }
  if (shapes.empty()) return {dtype, {0}};
  return {dtype, join(shapes, resolve_axis(axis, *shapes[0]))};
}

MetaTensor stack(const std::vector<MetaTensor>& tensors, int64_t axis) {
  const DType dtype = joined_type(tensors);
  std::vector<const Dims*> shapes;
  for (const MetaTensor& tensor : tensors) shapes.push_back(&tensor.shape);
  const int new_axis = resolve_axis(axis, *shapes[0], 1);
  return {dtype, with_axis(join(shapes, kNoAxis), new_axis, static_cast<int64_t>(shapes.size()))};
}

MetaTensor index_select(const MetaTensor& x, const MetaTensor& index, int64_t axis) {
  const int at = resolve_axis(axis, x.shape);
  const auto refuse = [&](const char* cause) {
    fail(Fault::kValue, "cannot select from axis ", at, " of ", x.shape, " with an index of shape ",
         index.shape, ": ", cause);
  };
  if (index.dtype != DType::kInt32 && index.dtype != DType::kInt64) {
    fail(Fault::kType, "the index must be int32 or int64, not ", index.dtype);
  }
  if (index.rank() > 1) refuse("the index must have rank 0 or 1");
  const int64_t picked = from_end(index.shape, 1);
  MetaTensor result = x;
  if (x.rank() == 0) {
    if (!can_equal(picked, 1)) refuse("rank 0 takes exactly one index");
  } else if (x.shape[at] == 0) {
    if (!can_equal(picked, 0)) refuse("the axis is empty");
  } else {
    result.shape[at] = picked;
  }
  return result;
}

}  // namespace tensorcompat::shapes
