// Operations that combine or order the elements along some axes.
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

DType inexact(DType dtype) {
  if (is_integral(dtype)) fail(Fault::kType, "the dtype must be float or complex, not ", dtype);
  return dtype;
}

DType reduced_type(Reduction reduction, DType dtype, std::optional<DType> wanted) {
  switch (reduction) {
    case Reduction::kSum:
      return wanted.value_or(sum_type(dtype));
    case Reduction::kMean:
      return inexact(wanted.value_or(dtype));
    case Reduction::kVariance:
      return real_type(inexact(dtype));
    case Reduction::kLogSumExp:
      return quotient_type(dtype);
    case Reduction::kExtreme:
      return ordered(dtype);
    case Reduction::kPosition:
      if (ordered(dtype) == DType::kBool) fail(Fault::kType, "the dtype cannot be bool");
      return DType::kInt64;
    default:
      return dtype == DType::kUInt8 ? dtype : DType::kBool;
  }
}

}  // namespace

MetaTensor reduce(Reduction reduction, const MetaTensor& x, const std::optional<Axes>& axes,
                  bool keepdim, std::optional<DType> dtype) {
  const bool takes_all = !axes || (axes->empty() && reduction != Reduction::kLogical);
  const AxisSet reduced = takes_all ? AxisSet().set() : resolve_axes(*axes, x.shape);
  const bool picks_one = reduction == Reduction::kExtreme || reduction == Reduction::kPosition;
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis] && picks_one && x.shape[axis] == 0) {
      fail(Fault::kValue, "axis ", axis, " of ", x.shape, " has no element to pick");
    }
    if (!reduced[axis] || keepdim) shape.push_back(reduced[axis] ? kOne : x.shape[axis]);
  }
  return {numeric(reduced_type(reduction, numeric(x.dtype), dtype)), std::move(shape)};
}

MetaTensor cumsum(const MetaTensor& x, int64_t axis, std::optional<DType> dtype) {
  resolve_axis(axis, x.shape);
  return {numeric(reduced_type(Reduction::kSum, numeric(x.dtype), dtype)), x.shape};
}

MetaTensor softmax(const MetaTensor& x, int64_t axis, std::optional<DType> dtype) {
  resolve_axis(axis, x.shape);
  return {floating(dtype.value_or(x.dtype)), x.shape};
}

MetaTensor sort(const MetaTensor& x, int64_t axis) {
  resolve_axis(axis, x.shape);
  return {ordered(x.dtype), x.shape};
}

MetaTensor topk(const MetaTensor& x, const Dim& k, int64_t axis) {
  const int at = resolve_axis(axis, x.shape);
  if (always_less(k, 0) || is_below(size_at(x.shape, at), k)) {
    fail(Fault::kValue, "cannot take ", k, " entries from axis ", at, " of ", x.shape);
  }
  if (x.dtype == DType::kBool) fail(Fault::kType, "the dtype cannot be bool");
  MetaTensor result = sort(x, at);
  if (x.rank() > 0) result.shape[at] = k;
  return result;
}

}  // namespace tensorcompat::shapes
