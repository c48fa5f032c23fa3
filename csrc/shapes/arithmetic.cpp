// Broadcasting, and the operations that compute on elements.
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

// Broadcasts shape_at(0) to shape_at(count - 1), leaving out the last `core` axes of each.
template <class ShapeAt>
Dims broadcast(size_t count, ShapeAt shape_at, int core = 0) {
  int rank = 0;
  for (size_t i = 0; i < count; ++i) rank = std::max(rank, shape_at(i).size());
  Dims result;
  for (int axis = 0; axis < rank - core; ++axis) {
    int64_t size = 1;
    size_t source = 0;
    for (size_t i = 0; i < count; ++i) {
      const int64_t other = from_end(shape_at(i), rank - axis);
      if (other == 1 || other == size) continue;
      if (size == 1 || size == kUnknown) {
        size = other;
        source = i;
      } else if (other != kUnknown) {
        fail(Fault::kValue, "cannot broadcast ", shape_at(source), " with ", shape_at(i), ": axis ",
             axis, " of the result would be both ", size, " and ", other);
      }
    }
    result.push_back(size);
  }
  return result;
}

Typed typed(const Operand& operand) {
  const Strength strength = operand.is_number       ? Strength::kNumber
                            : operand.tensor.rank() ? Strength::kTensor
                                                    : Strength::kRankZero;
  return {numeric(operand.tensor.dtype), strength};
}

}  // namespace

Dims broadcast_shapes(const Dims* shapes, size_t count) {
  return broadcast(count, [&](size_t i) -> const Dims& { return shapes[i]; });
}

// As in a + b + c, each partial result is a tensor.
MetaTensor elementwise(const Operand* operands, size_t count) {
  if (count == 0) fail(Fault::kType, "there must be at least one tensor");
  Typed total = typed(operands[0]);
  for (size_t i = 1; i < count; ++i) {
    const Typed next = typed(operands[i]);
    total = {result_type(total, next),
             std::max({total.strength, next.strength, Strength::kRankZero})};
  }
  const auto shape_at = [&](size_t i) -> const Dims& { return operands[i].tensor.shape; };
  return {total.dtype, broadcast(count, shape_at)};
}

MetaTensor matmul(const MetaTensor& x, const MetaTensor& y) {
  const auto refuse = [&](const auto&... cause) {
    fail(Fault::kValue, "cannot multiply ", x.shape, " by ", y.shape, ": ", cause...);
  };
  if (x.rank() == 0 || y.rank() == 0) refuse("each needs at least one axis");
  const int x_axis = x.rank() - 1, y_axis = std::max(y.rank() - 2, 0);
  if (!can_equal(x.shape[x_axis], y.shape[y_axis])) {
    refuse("axis ", x_axis, " of the first has size ", x.shape[x_axis], ", but axis ", y_axis,
           " of the second has size ", y.shape[y_axis]);
  }
  Dims shape = broadcast(2, [&](size_t i) -> const Dims& { return (i ? y : x).shape; }, 2);
  if (x.rank() > 1) shape.push_back(from_end(x.shape, 2));
  if (y.rank() > 1) shape.push_back(from_end(y.shape, 1));
  return {same_type(x, y), std::move(shape)};
}

MetaTensor sum(const MetaTensor& x, const Dims& axes, std::optional<DType> dtype, bool keepdim) {
  const AxisSet summed = axes.empty() ? AxisSet().set() : resolve_axes(axes, x.shape);
  Dims shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!summed[axis] || keepdim) shape.push_back(summed[axis] ? 1 : x.shape[axis]);
  }
  return {numeric(dtype.value_or(sum_type(numeric(x.dtype)))), std::move(shape)};
}

}  // namespace tensorcompat::shapes
