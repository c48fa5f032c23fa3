// Operations that join tensors, or cut one into pieces.
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

constexpr int kNoAxis = -1;
constexpr int64_t kMaxPieces = 65536;

DType joined_type(const Tensors& tensors) {
  if (tensors.empty()) fail(Fault::kValue, "there must be at least one tensor");
  DType dtype = tensors[0].dtype;
  for (const MetaTensor& tensor : tensors) dtype = promote_types(dtype, tensor.dtype);
  return dtype;
}

Dim total_size(const std::vector<const Shape*>& shapes, int axis) {
  Dim total = 0;
  bool exact = true;
  for (const Shape* shape : shapes) {
    if (is_known((*shape)[axis])) {
      total = total + (*shape)[axis];
    } else {
      exact = false;
    }
  }
  return exact ? total : kUnknown;
}

// The shape that all of `shapes` have, but for the sizes at `summed_axis`, which add up.
Shape join(const std::vector<const Shape*>& shapes, int summed_axis) {
  const Shape& first = *shapes[0];
  for (const Shape* shape : shapes) {
    if (shape->size() == first.size()) continue;
    fail(Fault::kValue, "the shapes ", first, " and ", *shape, " differ in rank");
  }
  Shape result;
  for (int axis = 0; axis < first.size(); ++axis) {
    if (axis == summed_axis) {
      result.push_back(total_size(shapes, axis));
      continue;
    }
    const Shape* known = &first;
    for (const Shape* shape : shapes) {
      const Dim &ours = (*known)[axis], &theirs = (*shape)[axis];
      if (ours == theirs) continue;
      if (!can_equal(ours, theirs)) {
        fail(Fault::kValue, "the shapes ", *known, " and ", *shape, " differ at axis ", axis, ": ",
             ours, " against ", theirs);
      }
      if (merge(ours, theirs) != ours) known = shape;
    }
    result.push_back((*known)[axis]);
  }
  return result;
}

// PyTorch leaves a tensor of shape [0] out of a concatenation, whatever the rank and axis are.
bool may_be_left_out(const Shape& shape) { return shape.size() == 1 && can_equal(shape[0], 0); }

Tensors copies(const MetaTensor& piece, const Dim& count, const MetaTensor& x, int axis) {
  if (count.is_symbolic() || !is_known(count)) {
    fail(Fault::kValue, "the number of pieces depends on the size ", x.shape[axis], " at axis ",
         axis, " of ", x.shape, "; use split with a list of sizes");
  }
  if (count.value() > kMaxPieces) {
    fail(Fault::kValue, count, " pieces are past the limit of ", kMaxPieces);
  }
  return Tensors(static_cast<size_t>(count.value()), piece);
}

MetaTensor with_size(const MetaTensor& x, int axis, const Dim& size) {
  MetaTensor result = x;
  result.shape[axis] = size;
  return result;
}

}  // namespace

MetaTensor concat(const Tensors& tensors, int64_t axis) {
  const DType dtype = joined_type(tensors);
  const auto is_vector = [](const MetaTensor& tensor) { return tensor.rank() == 1; };
  const bool vectors_fit =
      (axis == 0 || axis == -1) && std::all_of(tensors.begin(), tensors.end(), is_vector);
  std::vector<const Shape*> shapes;
  shapes.reserve(tensors.size());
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

MetaTensor stack(const Tensors& tensors, int64_t axis) {
  const DType dtype = joined_type(tensors);
  std::vector<const Shape*> shapes;
  shapes.reserve(tensors.size());
  for (const MetaTensor& tensor : tensors) shapes.push_back(&tensor.shape);
  const Dim count = static_cast<int64_t>(shapes.size());
  const int new_axis = resolve_axis(axis, *shapes[0], 1);
  return {dtype, splice(join(shapes, kNoAxis), new_axis, new_axis, {count})};
}

Tensors split_evenly(const MetaTensor& x, const Dim& size, int64_t axis) {
  const int at = resolve_real_axis(axis, x.shape);
  const Dim& total = x.shape[at];
  if (always_less(size, 0) || (size == 0 && !can_equal(total, 0))) {
    fail(Fault::kValue, "cannot split axis ", at, " of ", x.shape, " into pieces of size ", size);
  }
  if (size == 0 || total == 0) return {with_size(x, at, 0)};
  // An empty axis still gives one piece.
  const Dim count = is_known(total) ? maximum(ceil_divide(total, size), 1) : kUnknown;
  Tensors pieces = copies(with_size(x, at, size), count, x, at);
  pieces.back().shape[at] = total - size * (count - 1);
  return pieces;
}

Tensors split(const MetaTensor& x, const std::vector<Dim>& sizes, int64_t axis) {
  const int at = resolve_real_axis(axis, x.shape);
  Tensors pieces;
  Dim total = 0;
  for (const Dim& size : sizes) {
    if (always_less(size, 0)) fail(Fault::kValue, "a size must be at least 0, not ", size);
    total = total + size;
    pieces.push_back(with_size(x, at, size));
  }
  if (!can_equal(total, x.shape[at])) {
    fail(Fault::kValue, "the sizes add up to ", total, ", but axis ", at, " of ", x.shape,
         " has size ", x.shape[at]);
  }
  return pieces;
}

Tensors chunk(const MetaTensor& x, int64_t chunks, int64_t axis) {
  const int at = resolve_real_axis(axis, x.shape);
  const Dim& total = x.shape[at];
  if (chunks < 1) fail(Fault::kValue, "chunks must be at least 1, not ", chunks);
  if (chunks == 1 || total == 0) return copies(x, chunks, x, at);
  if (!is_known(total) || !always_at_least(total, 1)) return copies(x, kUnknown, x, at);
  return split_evenly(x, ceil_divide(total, chunks), at);
}

Tensors unbind(const MetaTensor& x, int64_t axis) {
  const int at = resolve_real_axis(axis, x.shape);
  return copies({x.dtype, splice(x.shape, at, at + 1, {})}, x.shape[at], x, at);
}

}  // namespace tensorcompat::shapes
