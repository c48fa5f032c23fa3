// Operations that give the last axes new sizes: padding, adaptive pooling and interpolation.
#include <cmath>

#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

void check_not_empty(const MetaTensor& x, int first_axis) {
  for (int axis = first_axis; axis < x.rank(); ++axis) {
    if (x.shape[axis] == 0) fail(Fault::kValue, "axis ", axis, " of ", x.shape, " is empty");
  }
}

// Why an axis cannot be padded so, or null.
const char* padding_fault(const Dim& size, const Dim& before, const Dim& after, Padding mode) {
  const auto either_exceeds = [&](const Dim& most) {
    return always_less(most, before) || always_less(most, after);
  };
  const Dim padded = size + before + after;
  if (always_less(padded, 0)) return "more is cut off than there is";
  if (mode == Padding::kConstant) {
    const bool overcut = always_less(size + before, 0) || always_less(size + after, 0);
    return overcut ? "more is cut off than there is" : nullptr;
  }
  if (mode == Padding::kCircular) {
    return either_exceeds(size) ? "it can wrap around only once" : nullptr;
  }
  if (always_less(padded, 1)) return "nothing is left";
  if (mode == Padding::kReflect && either_exceeds(size - 1)) {
    return "a reflection must be shorter than the axis";
  }
  return nullptr;
}

// The number of spatial axes that a mode is for, or 0 if it takes any.
int rank_of(Interpolation mode) {
  if (mode == Interpolation::kLinear) return 1;
  if (mode == Interpolation::kBilinear || mode == Interpolation::kBicubic) return 2;
  return mode == Interpolation::kTrilinear ? 3 : 0;
}

// PyTorch rounds down a product of doubles. Only a short binary fraction makes that exact at every
// size, so that a name can follow it.
Dim scaled(const Dim& size, double scale) {
  constexpr int64_t kDenominator = 1024;
  if (!(scale > 0)) fail(Fault::kValue, "scale_factor must be above 0");
  if (!is_known(size)) return kUnknown;
  const double product = scale * (size.is_symbolic() ? kDenominator : size.value());
  if (product >= 0x1p63) fail(Fault::kOverflow, "the size ", size, ", scaled, is past int64");
  if (!size.is_symbolic()) return static_cast<int64_t>(product);
  if (product != std::floor(product)) {
    fail(Fault::kValue, "how the size ", size,
         " rounds is known only for a scale_factor that is a ", "multiple of 1/", kDenominator,
         "; give size instead");
  }
  return size * static_cast<int64_t>(product) / kDenominator;
}

}  // namespace

MetaTensor pad(const MetaTensor& x, const Shape& amounts, Padding mode) {
  const int rank = amounts.size() / 2;
  if (amounts.size() % 2 || rank > x.rank()) {
    fail(Fault::kValue, "the padding ", amounts,
         " must be two amounts for each of the last axes of ", x.shape);
  }
  if (mode != Padding::kConstant) {
    if (rank < 1 || rank > 3) fail(Fault::kValue, "this mode pads 1 to 3 axes, not ", rank);
    const int channels = channel_axis(x, rank);
    if (mode != Padding::kCircular) check_not_empty(x, channels);
  }
  MetaTensor result = x;
  for (int side = 0; side < rank; ++side) {
    const int axis = x.rank() - 1 - side;
    const Dim &size = x.shape[axis], &before = amounts[2 * side], &after = amounts[2 * side + 1];
    if (!is_known(size)) continue;
    if (const char* fault = padding_fault(size, before, after, mode)) {
      fail(Fault::kValue, "cannot pad axis ", axis, " of ", x.shape, " by ", before, " and ", after,
           ": ", fault);
    }
    result.shape[axis] = size + before + after;
  }
  return result;
}

MetaTensor adaptive_pool(Pooling pooling, int rank, const MetaTensor& x, const Shape& output_size) {
  const int channels = channel_axis(x, rank);
  check_not_empty(x, pooling == Pooling::kMax ? 1 : channels + 1);
  MetaTensor result{floating(x.dtype), x.shape};
  for (int side = 0; side < rank; ++side) {
    const Dim& size = value_for_side(output_size, side, rank, "output_size", kUnknown);
    if (is_known(size)) result.shape[channels + 1 + side] = size;
  }
  return result;
}

MetaTensor interpolate(const MetaTensor& x, const Shape& size, const std::vector<double>& scales,
                       Interpolation mode, bool has_align_corners, bool antialias) {
  const int rank = x.rank() - 2, mode_rank = rank_of(mode);
  if (rank < 1 || rank > 3) fail(Fault::kValue, "the input must have rank 3 to 5, not ", x.shape);
  if (mode_rank && mode_rank != rank) {
    fail(Fault::kValue, "this mode takes an input of rank ", mode_rank + 2, ", not ", x.shape);
  }
  if (has_align_corners && !mode_rank) {
    fail(Fault::kValue, "align_corners is only for the linear and cubic modes");
  }
  if (antialias && mode_rank != 2) {
    fail(Fault::kValue, "antialias is only for the bilinear and bicubic modes");
  }
  if (size.empty() == scales.empty()) fail(Fault::kValue, "give one of size and scale_factor");
  if (scales.size() > 1 && scales.size() != static_cast<size_t>(rank)) {
    fail(Fault::kValue, "scale_factor must be one number, or one for each of the ", rank,
         " spatial axes of ", x.shape);
  }
  check_not_empty(x, mode == Interpolation::kArea ? 2 : 1);
  MetaTensor result{numeric(x.dtype), x.shape};
  for (int side = 0; side < rank; ++side) {
    Dim& target = result.shape[2 + side];
    target = scales.empty() ? value_for_side(size, side, rank, "size", 0)
                            : scaled(target, scales[side % scales.size()]);
    if (target == 0 && mode != Interpolation::kArea) {
      fail(Fault::kValue, "axis ", 2 + side, " of ", x.shape, " would become empty");
    }
  }
  return result;
}

}  // namespace tensorcompat::shapes
