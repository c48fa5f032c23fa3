// Operations that slide a window over the last axes of [batch, channels, ...].
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

constexpr char kTooSmall[] = " is smaller, with its padding, than the dilated kernel";

// A window along one axis.
struct Slide {
  Dim kernel;
  const Dim &stride, &padding, &dilation;

  Dim span() const { return dilation == 1 ? kernel : dilation * (kernel - 1) + 1; }
};

Slide slide_along(int side, int rank, const Dim& kernel, const Shape& stride,
                  const Window& window) {
  return {kernel, value_for_side(stride, side, rank, "stride", 1),
          value_for_side(window.padding, side, rank, "padding", 0),
          value_for_side(window.dilation, side, rank, "dilation", 1)};
}

// How many places the window takes in a known size: 0 if it never fits. With `ceil_mode`, the last
// one may hang over the end, as long as it starts before the padding there.
Dim places(const Dim& size, const Slide& slide, bool ceil_mode = false) {
  Dim room = 2 * slide.padding - slide.span();
  if (ceil_mode) room = minimum(room + (slide.stride - 1), slide.padding - 1);
  Dim result = slide.stride == 1 ? size + room + 1 : (size + room) / slide.stride + 1;
  return always_less(result, 1) ? 0 : result;
}

// With an unknown kernel, the result is known if the smallest and largest that fit agree on it.
Dim places_of_any_kernel(const Dim& size, Slide slide) {
  slide.kernel = 1;
  const Dim most = places(size, slide);
  if (most == 0) return 0;
  slide.kernel = ceil_divide(size + 2 * slide.padding, slide.dilation);
  return places(size, slide) == most ? most : kUnknown;
}

// What a convolution and its transpose share.
class Convolution {
 public:
  Convolution(int rank, const MetaTensor& x, const MetaTensor& weight, int64_t groups)
      : rank_(rank), channels_(channel_axis(x, rank)), groups_(groups), x_(x), weight_(weight) {
    if (weight.rank() != rank + 2) refuse("the weight must have rank ", rank + 2);
    if (groups < 1) fail(Fault::kValue, "groups must be at least 1, not ", groups);
  }

  template <class... Cause>
  [[noreturn]] void refuse(const Cause&... cause) const {
    fail(Fault::kValue, "cannot convolve ", x_.shape, " with the weight ", weight_.shape, ": ",
         cause...);
  }

  // `size_for(size, slide, side)` gives each spatial size of the result, or 0 if there is none.
  template <class SizeFor>
  MetaTensor run(const Dim& inputs, const Dim& outputs, const OptionalTensor& bias,
                 const Window& window, const char* no_size, SizeFor size_for) const {
    Shape shape = x_.shape;
    shape[channels_] = output_channels(inputs, outputs, bias);
    for (int side = 0; side < rank_; ++side) {
      const int axis = channels_ + 1 + side;
      const Slide slide = slide_along(side, rank_, weight_.shape[2 + side], window.stride, window);
      if (slide.kernel == 0) refuse("the kernel is empty at axis ", 2 + side);
      shape[axis] = size_for(x_.shape[axis], slide, side);
      if (shape[axis] == 0) refuse("axis ", axis, no_size);
      // An empty image is allowed only where there are no channels, or else no batch.
      if (x_.shape[axis] != 0 || can_equal(merge(x_.shape[channels_], inputs), 0)) continue;
      if (channels_ == 0 || !unify(shape[0], 0)) refuse("axis ", axis, " is empty");
    }
    return {same_type(x_, weight_), std::move(shape)};
  }

 private:
  Dim output_channels(const Dim& inputs, Dim outputs, const OptionalTensor& bias) const {
    const Dim& given = x_.shape[channels_];
    if (!can_equal(given, inputs)) {
      refuse("axis ", channels_, " has ", given, " channels, but the weight takes ", inputs);
    }
    if (groups_ > 1 && never_divides(groups_, merge(given, inputs))) {
      refuse("the channels at axis ", channels_, " do not make ", groups_, " equal groups");
    }
    if (bias) {
      if (bias->rank() != 1 || !unify(outputs, bias->shape[0])) {
        refuse("the bias ", bias->shape, " does not match the ", outputs, " output channels");
      }
      same_type(x_, *bias);
    }
    if (outputs == 0 || (groups_ > 1 && never_divides(groups_, outputs))) {
      refuse("the ", outputs, " output channels must be a positive multiple of groups, ", groups_);
    }
    return outputs;
  }

  int rank_, channels_;
  int64_t groups_;
  const MetaTensor &x_, &weight_;
};

}  // namespace

int channel_axis(const MetaTensor& x, int rank) {
  if (x.rank() != rank + 1 && x.rank() != rank + 2) {
    fail(Fault::kValue, "the input must have rank ", rank + 1, " or ", rank + 2, ", not the shape ",
         x.shape);
  }
  return x.rank() - rank - 1;
}

const Dim& value_for_side(const Shape& values, int side, int rank, const char* name,
                          int64_t least) {
  if (values.size() != 1 && values.size() != rank) {
    fail(Fault::kValue, name, " must be one integer, or one for each of the ", rank,
         " spatial axes, not ", values);
  }
  const Dim& value = values[values.size() == 1 ? 0 : side];
  if (always_less(value, least)) {
    fail(Fault::kValue, name, " must be at least ", least, ", not ", value);
  }
  return value;
}

MetaTensor conv(int rank, const MetaTensor& x, const MetaTensor& weight, const OptionalTensor& bias,
                const Window& window, int64_t groups) {
  const Convolution convolution(rank, x, weight, groups);
  const auto size_for = [&](const Dim& size, const Slide& slide, int) {
    if (window.same_padding && slide.stride != 1) {
      convolution.refuse("padding 'same' needs stride 1, not ", slide.stride);
    }
    if (window.same_padding || !is_known(size)) return size;
    return is_known(slide.kernel) ? places(size, slide) : places_of_any_kernel(size, slide);
  };
  return convolution.run(multiply(weight.shape[1], groups), weight.shape[0], bias, window,
                         kTooSmall, size_for);
}

MetaTensor conv_transpose(int rank, const MetaTensor& x, const MetaTensor& weight,
                          const OptionalTensor& bias, const Window& window,
                          const Shape& output_padding, int64_t groups) {
  const Convolution convolution(rank, x, weight, groups);
  if (weight.shape[0] == 0) convolution.refuse("the weight takes no channels");
  const auto size_for = [&](const Dim& size, const Slide& slide, int side) -> Dim {
    const Dim& extra = value_for_side(output_padding, side, rank, "output_padding", 0);
    if (always_at_least(extra, slide.stride) && always_at_least(extra, slide.dilation)) {
      convolution.refuse("output_padding ", extra, " must be below the stride or the dilation");
    }
    if (!is_known(size) || !is_known(slide.kernel)) return kUnknown;
    const Dim result = (size - 1) * slide.stride - 2 * slide.padding + slide.span() + extra;
    return always_less(result, 1) ? 0 : result;
  };
  return convolution.run(weight.shape[0], multiply(weight.shape[1], groups), bias, window,
                         " has nothing left once the padding is taken off", size_for);
}

MetaTensor pool(Pooling pooling, int rank, const MetaTensor& x, const Shape& kernel_size,
                const Window& window, bool ceil_mode) {
  const auto refuse = [&](int axis, const auto&... cause) {
    fail(Fault::kValue, "cannot pool ", x.shape, " with the kernel ", kernel_size, ": axis ", axis,
         cause...);
  };
  for (int axis = channel_axis(x, rank); axis < x.rank(); ++axis) {
    if (x.shape[axis] == 0) refuse(axis, " is empty");
  }
  const Shape& stride = window.stride.empty() ? kernel_size : window.stride;
  Shape shape = x.shape;
  for (int side = 0; side < rank; ++side) {
    const int axis = x.rank() - rank + side;
    const Dim& kernel = value_for_side(kernel_size, side, rank, "kernel_size", 1);
    const Slide slide = slide_along(side, rank, kernel, stride, window);
    if (slide.padding != 0 && always_less(kernel / 2, slide.padding)) {
      refuse(axis, " has padding ", slide.padding, ", more than half the kernel");
    }
    if (pooling == Pooling::kAverage && rank == 3 && is_below(shape[axis], kernel)) {
      refuse(axis, " is smaller than the kernel");
    }
    if (is_known(shape[axis])) shape[axis] = places(shape[axis], slide, ceil_mode);
    if (shape[axis] == 0) refuse(axis, kTooSmall);
  }
  return {numeric(x.dtype), std::move(shape)};
}

}  // namespace tensorcompat::shapes
