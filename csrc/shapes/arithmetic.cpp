// Broadcasting, and the operations that compute on elements.
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

// Broadcasts shape_at(0) to shape_at(count - 1), leaving out the last `core` axes of each.
template <class ShapeAt>
Shape broadcast(size_t count, ShapeAt shape_at, int core = 0) {
  int rank = 0;
  for (size_t i = 0; i < count; ++i) rank = std::max(rank, shape_at(i).size());
  Shape result;
  for (int axis = 0; axis < rank - core; ++axis) {
    if (count == 2) {  // The usual case, with nothing to prove.
      const Dim &a = from_end(shape_at(0), rank - axis), &b = from_end(shape_at(1), rank - axis);
      if (a.value() == b.value() || a.value() == 1 || b.value() == 1) {
        result.push_back(a.value() == 1 ? b : a);
        continue;
      }
    }
    const Dim* size = &kOne;
    size_t source = 0;
    bool has_unknown = false;
    for (size_t i = 0; i < count; ++i) {
      const Dim& other = from_end(shape_at(i), rank - axis);
      if (other == 1 || other == *size) continue;
      if (!is_known(other)) {
        has_unknown = true;
      } else if (*size == 1 || broadcasts_to(*size, other)) {
        size = &other;
        source = i;
      } else if (!broadcasts_to(other, *size)) {
        fail(Fault::kValue, "cannot broadcast ", shape_at(source), " with ", shape_at(i), ": axis ",
             axis, " of the result would be both ", *size, " and ", other);
      }
    }
    // Against a size that may be 1, an unknown one may be anything.
    result.push_back(has_unknown && !never_equal(*size, 1) ? kUnknown : *size);
  }
  return result;
}

Typed typed(const Operand& operand) {
  const Strength strength = operand.is_number       ? Strength::kNumber
                            : operand.tensor.rank() ? Strength::kTensor
                                                    : Strength::kRankZero;
  return {numeric(operand.tensor.dtype), strength};
}

[[noreturn]] void refuse_operator(DType dtype) {
  fail(Fault::kType, "the operator is not defined on ", dtype);
}

DType binary_type(Binary operation, DType common, bool has_bool) {
  switch (operation) {
    case Binary::kSubtract:
      if (has_bool) refuse_operator(DType::kBool);
      return common;
    case Binary::kDivide:
      return quotient_type(common);
    case Binary::kFloorDivide:
      if (common == DType::kBool) refuse_operator(common);
      return ordered(common);
    case Binary::kCompare:
      ordered(common);
      return DType::kBool;
    case Binary::kBitwise:
      if (!is_integral(common)) refuse_operator(common);
      return common;
    default:
      return common;
  }
}

Shape broadcast_pair(const Shape& a, const Shape& b, int core = 0) {
  return broadcast(2, [&](size_t i) -> const Shape& { return i ? b : a; }, core);
}

}  // namespace

Shape broadcast_shapes(const Shape* shapes, size_t count) {
  return broadcast(count, [&](size_t i) -> const Shape& { return shapes[i]; });
}

Shape broadcast_batches(const Shape& a, const Shape& b) { return broadcast_pair(a, b, 2); }

// As in a + b + c, each partial result is a tensor.
MetaTensor elementwise(const Operand* operands, size_t count) {
  if (count == 0) fail(Fault::kType, "there must be at least one tensor");
  Typed total = typed(operands[0]);
  for (size_t i = 1; i < count; ++i) {
    const Typed next = typed(operands[i]);
    total = {result_type(total, next),
             std::max({total.strength, next.strength, Strength::kRankZero})};
  }
  if (count == 2) {
    return {total.dtype, broadcast_pair(operands[0].tensor.shape, operands[1].tensor.shape)};
  }
  const auto shape_at = [&](size_t i) -> const Shape& { return operands[i].tensor.shape; };
  return {total.dtype, broadcast(count, shape_at)};
}

MetaTensor binary(Binary operation, const Operand (&operands)[2]) {
  MetaTensor result = elementwise(operands, 2);
  const bool has_bool =
      std::min(operands[0].tensor.dtype, operands[1].tensor.dtype) == DType::kBool;
  result.dtype = binary_type(operation, result.dtype, has_bool);
  return result;
}

MetaTensor unary(Unary operation, const MetaTensor& x) {
  const DType dtype = numeric(x.dtype);
  if (operation == Unary::kInvert ? !is_integral(dtype) : dtype == DType::kBool) {
    refuse_operator(dtype);
  }
  return {operation == Unary::kAbsolute ? real_type(dtype) : dtype, x.shape};
}

MetaTensor where(const MetaTensor& condition, const Operand (&operands)[2]) {
  if (condition.dtype != DType::kBool && condition.dtype != DType::kUInt8) {
    fail(Fault::kType, "the condition must be bool, not ", condition.dtype);
  }
  const auto shape_at = [&](size_t i) -> const Shape& {
    return i ? operands[i - 1].tensor.shape : condition.shape;
  };
  return {result_type(typed(operands[0]), typed(operands[1])), broadcast(3, shape_at)};
}

MetaTensor masked_fill(const MetaTensor& x, const MetaTensor& mask, const Operand& value) {
  if (mask.dtype != DType::kBool) fail(Fault::kType, "the mask must be bool, not ", mask.dtype);
  if (value.tensor.rank() != 0) {
    fail(Fault::kValue, "the value must be a number or have rank 0, not ", value.tensor.shape);
  }
  return {x.dtype, broadcast_pair(x.shape, mask.shape)};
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
  MetaTensor result{x.dtype, broadcast_batches(x.shape, y.shape)};
  if (x.rank() > 1) result.shape.push_back(from_end(x.shape, 2));
  if (y.rank() > 1) result.shape.push_back(from_end(y.shape, 1));
  same_type(x, y);
  return result;
}

}  // namespace tensorcompat::shapes
