// Operations that rearrange or repeat the elements of one tensor, and ranges.
#include <cmath>

#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

// The known product of `source` over that of `shape`, if each factor of the second is one of the
// first. So it is in most reshapes, which then need no division of expressions.
std::optional<Dim> cancel_factors(const Shape& source, const Count& have, const Shape& shape,
                                  const Count& want) {
  if (have.unknowns || want.known == 0 || have.known % want.known != 0) return std::nullopt;
  AxisSet cancelled;
  for (const Dim& size : shape) {
    if (!size.is_symbolic()) continue;
    int axis = 0;
    while (axis < source.size() && (cancelled[axis] || source[axis] != size)) ++axis;
    if (axis == source.size()) return std::nullopt;
    cancelled[axis] = true;
  }
  Dim ratio = have.known / want.known;
  for (int axis = 0; axis < source.size(); ++axis) {
    if (source[axis].is_symbolic() && !cancelled[axis]) ratio = ratio * source[axis];
  }
  return ratio;
}

// Fills in the -1 of `shape`, from the sizes in `source`. `refuse` gets the cause of a failure.
template <class Refuse>
void fit_sizes(const Shape& source, Shape& shape, Refuse refuse) {
  const Count have = count(source), want = count(shape);
  if (want.unknowns > 1) refuse("only one size can be -1");
  if (have.has_names) {
    const std::optional<Dim> ratio = cancel_factors(source, have, shape, want);
    if (ratio && (want.unknowns || *ratio == 1)) {
      for (int axis = 0; axis < shape.size(); ++axis) {
        if (!is_known(shape[axis])) shape[axis] = *ratio;
      }
      return;
    }
  }
  const Dim total = known_product(source, have), wanted = known_product(shape, want);
  const bool is_exact = !have.unknowns || total == 0;
  if (want.unknowns) {
    int axis = 0;
    while (is_known(shape[axis])) ++axis;
    if (wanted == 0) refuse("beside a 0, any size would fit axis ", axis);
    if (!is_exact) return;
    Dim size = total / wanted;
    if (size * wanted != total && never_divides(wanted, total)) {
      refuse("no size at axis ", axis, " gives ", total, " elements");
    }
    shape[axis] = std::move(size);
  } else if (!is_exact) {
    if (never_divides(total, wanted)) refuse(wanted, " is not a multiple of ", total);
  } else if (!can_equal(total, wanted)) {
    refuse("one has ", total, " elements and the other ", wanted);
  }
}

}  // namespace

MetaTensor reshape(const MetaTensor& x, Shape shape) {
  fit_sizes(x.shape, shape, [&](const auto&... cause) {
    fail(Fault::kValue, "cannot reshape ", x.shape, " to ", shape, ": ", cause...);
  });
  return {x.dtype, std::move(shape)};
}

MetaTensor flatten(const MetaTensor& x, int64_t start_axis, int64_t stop_axis) {
  const int start = resolve_axis(start_axis, x.shape), stop = resolve_axis(stop_axis, x.shape);
  if (start > stop) {
    fail(Fault::kValue, "start axis ", start, " comes after stop axis ", stop, " in ", x.shape);
  }
  if (x.rank() == 0) return {x.dtype, {1}};
  const Shape merged(x.shape.begin() + start, x.shape.begin() + stop + 1);
  return {x.dtype, splice(x.shape, start, stop + 1, {numel(merged)})};
}

MetaTensor unflatten(const MetaTensor& x, int64_t axis, const Shape& sizes) {
  const int at = resolve_real_axis(axis, x.shape);
  const auto refuse = [&](const auto&... cause) {
    fail(Fault::kValue, "cannot unflatten axis ", at, " of ", x.shape, " to ", sizes, ": ",
         cause...);
  };
  if (sizes.empty()) refuse("there must be at least one size");
  Shape fitted = sizes;
  fit_sizes({x.shape[at]}, fitted, refuse);
  return {x.dtype, splice(x.shape, at, at + 1, fitted)};
}

MetaTensor squeeze(const MetaTensor& x, const std::optional<Axes>& axes) {
  const AxisSet chosen = axes ? resolve_axes(*axes, x.shape) : AxisSet().set();
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim& size = x.shape[axis];
    if (chosen[axis] && (!is_known(size) || (size.is_symbolic() && !never_equal(size, 1)))) {
      fail(Fault::kValue, "axis ", axis, " of ", x.shape,
           " may or may not be 1, so the rank of the result is unknown; name only known axes");
    }
    if (!chosen[axis] || x.shape[axis] != 1) shape.push_back(x.shape[axis]);
  }
  return {x.dtype, std::move(shape)};
}

MetaTensor unsqueeze(const MetaTensor& x, int64_t axis) {
  const int at = resolve_axis(axis, x.shape, 1);
  MetaTensor result{x.dtype, {x.shape.begin(), x.shape.begin() + at}};
  result.shape.push_back(1);
  result.shape.append(x.shape.begin() + at, x.shape.end());
  return result;
}

MetaTensor transpose(const MetaTensor& x, const Axes& perm) {
  if (perm.size() != x.rank()) {
    fail(Fault::kValue, "the perm ", perm, " must name each axis of ", x.shape, " once");
  }
  MetaTensor result{x.dtype, {}};
  AxisSet taken;
  for (int64_t axis : perm) result.shape.push_back(x.shape[take_axis(axis, perm, x.shape, taken)]);
  return result;
}

Shape swapping(const MetaTensor& x, int64_t axis, int64_t other_axis) {
  const int a = resolve_axis(axis, x.shape), b = resolve_axis(other_axis, x.shape);
  Shape perm;
  for (int i = 0; i < x.rank(); ++i) perm.push_back(i == a ? b : i == b ? a : i);
  return perm;
}

MetaTensor expand(const MetaTensor& x, const Shape& shape) {
  const auto refuse = [&](const auto&... cause) {
    fail(Fault::kValue, "cannot expand ", x.shape, " to ", shape, ": ", cause...);
  };
  const int added = shape.size() - x.rank();
  if (added < 0) refuse("the rank cannot shrink");
  Shape result = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const Dim& size = from_end(x.shape, shape.size() - axis);
    if (shape[axis] == -1) {
      if (axis < added) refuse("-1 keeps a size, but axis ", axis, " is new");
      result[axis] = size;
    } else if (size != 1 && !can_equal(size, shape[axis])) {
      refuse("axis ", axis, " has size ", size, ", and only 1 can become ", shape[axis]);
    }
  }
  return {x.dtype, std::move(result)};
}

MetaTensor tile(const MetaTensor& x, const Shape& repeat_times) {
  const int rank = std::max(x.rank(), repeat_times.size());
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) {
    const Dim& times = from_end(repeat_times, rank - axis);
    if (always_less(times, 0)) {
      fail(Fault::kValue, "cannot tile ", x.shape, " by ", repeat_times, ": the count for axis ",
           axis, " is negative");
    }
    shape.push_back(multiply(from_end(x.shape, rank - axis), times));
  }
  return {x.dtype, std::move(shape)};
}

MetaTensor arange(const Dim& start, const Dim& end, const Dim& step, DType dtype) {
  const bool falls = always_less(step, 0);
  if (!falls && !always_less(0, step)) {
    fail(Fault::kValue, "the step must be above 0 or below 0, not ", step);
  }
  const Dim distance = falls ? start - end : end - start;
  if (always_less(distance, 0)) {
    fail(Fault::kValue, "a step of ", step, " never leads from ", start, " to ", end);
  }
  return {dtype, {ceil_divide(distance, falls ? -step : step)}};
}

MetaTensor arange_of_reals(double start, double end, double step, DType dtype) {
  const double steps = (end - start) / step;
  if (step == 0 || steps < 0) fail(Fault::kValue, "the step never leads from start to end");
  if (steps >= 0x1p63) fail(Fault::kOverflow, "the number of steps is past int64");
  return {dtype, {static_cast<int64_t>(std::ceil(steps))}};
}

}  // namespace tensorcompat::shapes
