// Operations that rearrange or repeat the elements of one tensor.
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {

MetaTensor reshape(const MetaTensor& x, const Dims& shape) {
  const auto refuse = [&](const auto&... cause) {
    fail(Fault::kValue, "cannot reshape ", x.shape, " to ", shape, ": ", cause...);
  };
  const Count have = count(x.shape), want = count(shape);
  const int64_t total = have.total();
  MetaTensor result{x.dtype, shape};
  if (want.unknowns > 1) refuse("only one size can be -1");
  if (want.unknowns) {
    const int axis = static_cast<int>(std::find(shape.begin(), shape.end(), -1) - shape.begin());
    if (want.known == 0) refuse("beside a 0, any size would fit axis ", axis);
    if (total != kUnknown) {
      if (total % want.known) refuse("no size at axis ", axis, " gives ", total, " elements");
      result.shape[axis] = total / want.known;
    }
  } else if (total == kUnknown) {
    if (want.known % have.known) refuse(want.known, " is not a multiple of ", have.known);
  } else if (total != want.known) {
    refuse("one has ", total, " elements and the other ", want.known);
  }
  return result;
}

MetaTensor flatten(const MetaTensor& x, int64_t start_axis, int64_t stop_axis) {
  const int start = resolve_axis(start_axis, x.shape), stop = resolve_axis(stop_axis, x.shape);
  if (start > stop) {
    fail(Fault::kValue, "start axis ", start, " comes after stop axis ", stop, " in ", x.shape);
  }
  if (x.rank() == 0) return {x.dtype, {1}};
  const int64_t *first = x.shape.begin() + start, *last = x.shape.begin() + stop + 1;
  Dims shape(x.shape.begin(), first);
  shape.push_back(count(Dims(first, last)).total());
  shape.append(last, x.shape.end());
  return {x.dtype, std::move(shape)};
}

MetaTensor squeeze(const MetaTensor& x, const std::optional<Dims>& axes) {
  const AxisSet chosen = axes ? resolve_axes(*axes, x.shape) : AxisSet().set();
  Dims shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (chosen[axis] && x.shape[axis] == kUnknown) {
      fail(Fault::kValue, "axis ", axis, " of ", x.shape,
           " is unknown, so the rank of the result is too; name only known axes");
    }
    if (!chosen[axis] || x.shape[axis] != 1) shape.push_back(x.shape[axis]);
  }
  return {x.dtype, std::move(shape)};
}

MetaTensor unsqueeze(const MetaTensor& x, int64_t axis) {
  return {x.dtype, with_axis(x.shape, resolve_axis(axis, x.shape, 1), 1)};
}

MetaTensor transpose(const MetaTensor& x, const Dims& perm) {
  if (perm.size() != x.rank()) {
    fail(Fault::kValue, "the perm ", perm, " must name each axis of ", x.shape, " once");
  }
  MetaTensor result = x;
  AxisSet taken;
  int64_t* size = result.shape.begin();
  for (int64_t axis : perm) *size++ = x.shape[take_axis(axis, perm, x.shape, taken)];
  return result;
}

Dims swapping(const MetaTensor& x, int64_t axis, int64_t other_axis) {
  const int a = resolve_axis(axis, x.shape), b = resolve_axis(other_axis, x.shape);
  Dims perm;
  for (int i = 0; i < x.rank(); ++i) perm.push_back(i == a ? b : i == b ? a : i);
  return perm;
}

MetaTensor expand(const MetaTensor& x, const Dims& shape) {
  const auto refuse = [&](const auto&... cause) {
    fail(Fault::kValue, "cannot expand ", x.shape, " to ", shape, ": ", cause...);
  };
  const int added = shape.size() - x.rank();
  if (added < 0) refuse("the rank cannot shrink");
  Dims result = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = axis < added ? 1 : x.shape[axis - added];
    if (shape[axis] == -1) {
      if (axis < added) refuse("-1 keeps a size, but axis ", axis, " is new");
      result[axis] = size;
    } else if (size != 1 && !can_equal(size, shape[axis])) {
      refuse("axis ", axis, " has size ", size, ", and only 1 can become ", shape[axis]);
    }
  }
  return {x.dtype, std::move(result)};
}

MetaTensor tile(const MetaTensor& x, const Dims& repeat_times) {
  const int rank = std::max(x.rank(), repeat_times.size());
  Dims shape;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t times = from_end(repeat_times, rank - axis);
    if (times < 0) {
      fail(Fault::kValue, "cannot tile ", x.shape, " by ", repeat_times, ": the count for axis ",
           axis, " is negative");
    }
    shape.push_back(multiply(from_end(x.shape, rank - axis), times));
  }
  return {x.dtype, std::move(shape)};
}

}  // namespace tensorcompat::shapes
