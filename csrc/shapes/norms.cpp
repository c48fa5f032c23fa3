// Normalization, which keeps the shape and checks its parameters against it.
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

// Parameters have one dtype: that of the input, or float32 beside an input of 16 bits.
DType normalized_type(const MetaTensor& x,
                      std::initializer_list<const OptionalTensor*> parameters) {
  const bool is_narrow = x.dtype == DType::kFloat16 || x.dtype == DType::kBFloat16;
  const MetaTensor* model = nullptr;
  for (const OptionalTensor* parameter : parameters) {
    if (!*parameter) continue;
    if (!model) model = is_narrow && (*parameter)->dtype == DType::kFloat32 ? &**parameter : &x;
    same_type(*model, **parameter);
  }
  return floating(x.dtype);
}

// Makes `sizes` the last axes of `shape`.
void unify_last_axes(Shape& shape, const Shape& sizes, const char* what) {
  const int first = shape.size() - sizes.size();
  for (int axis = 0; axis < sizes.size(); ++axis) {
    if (first < 0 || !unify(shape[first + axis], sizes[axis])) {
      fail(Fault::kValue, what, " ", sizes, " does not match the last axes of ", shape);
    }
  }
}

Shape over_last_axes(const MetaTensor& x, const Shape& normalized_shape, const Affine& affine) {
  if (normalized_shape.empty()) fail(Fault::kValue, "normalized_shape must have at least one size");
  Shape shape = x.shape;
  unify_last_axes(shape, normalized_shape, "normalized_shape");
  for (const OptionalTensor* parameter : {&affine.weight, &affine.bias}) {
    if (!*parameter) continue;
    if ((*parameter)->rank() != normalized_shape.size()) {
      fail(Fault::kValue, "the parameter ", (*parameter)->shape, " must have the shape ",
           normalized_shape);
    }
    unify_last_axes(shape, (*parameter)->shape, "the parameter");
  }
  return shape;
}

MetaTensor per_channel(const MetaTensor& x, const Running& running, const Affine& affine) {
  if (x.rank() < 2) fail(Fault::kValue, "the input must be [batch, channels, ...], not ", x.shape);
  const auto parameters = {&affine.weight, &affine.bias, &running.mean, &running.variance};
  MetaTensor result{normalized_type(x, parameters), x.shape};
  for (const OptionalTensor* parameter : parameters) {
    if (!*parameter) continue;
    if ((*parameter)->rank() != 1 || !unify(result.shape[1], (*parameter)->shape[0])) {
      fail(Fault::kValue, "the parameter ", (*parameter)->shape, " does not match the ",
           result.shape[1], " channels at axis 1 of ", x.shape);
    }
  }
  return result;
}

// `sample` is the sizes that statistics of the input would be taken over.
void check_statistics(const MetaTensor& x, const Running& running, bool from_input,
                      const Shape& sample) {
  if (running.mean.has_value() != running.variance.has_value() || (!from_input && !running.mean)) {
    fail(Fault::kValue, "give both running_mean and running_var, or in training neither");
  }
  if (from_input &&
      std::all_of(sample.begin(), sample.end(), [](auto& size) { return size == 1; })) {
    fail(Fault::kValue, "statistics need more than one value for each channel of ", x.shape);
  }
}

}  // namespace

MetaTensor layer_norm(const MetaTensor& x, const Shape& normalized_shape, const Affine& affine) {
  return {normalized_type(x, {&affine.weight, &affine.bias}),
          over_last_axes(x, normalized_shape, affine)};
}

MetaTensor rms_norm(const MetaTensor& x, const Shape& normalized_shape,
                    const OptionalTensor& weight) {
  return {floating(x.dtype), over_last_axes(x, normalized_shape, {weight, std::nullopt})};
}

MetaTensor group_norm(const MetaTensor& x, int64_t groups, const Affine& affine) {
  MetaTensor result = per_channel(x, {}, affine);
  if (groups < 1 || never_divides(groups, result.shape[1])) {
    fail(Fault::kValue, "the channels at axis 1 of ", x.shape, " do not make ", groups,
         " equal groups");
  }
  if (numel(result.shape) == groups) {
    fail(Fault::kValue, "each of the ", groups, " groups of ", x.shape, " has only one value");
  }
  return result;
}

MetaTensor batch_norm(const MetaTensor& x, const Running& running, const Affine& affine,
                      bool training) {
  MetaTensor result = per_channel(x, running, affine);
  check_statistics(x, running, training, splice(x.shape, 1, 2, {}));
  return result;
}

MetaTensor instance_norm(const MetaTensor& x, const Running& running, const Affine& affine,
                         bool use_input_stats) {
  MetaTensor result = per_channel(x, running, affine);
  check_statistics(x, running, use_input_stats, splice(x.shape, 0, 2, {}));
  return result;
}

}  // namespace tensorcompat::shapes
