// Operations that slide a window over the last two axes of [batch, channels, height, width].
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

// A window along one axis.
struct Slide {
  int64_t kernel, stride, padding, dilation;

  int64_t span() const { return add(multiply(dilation, kernel - 1), 1); }
  int64_t padded(int64_t size) const { return add(size, multiply(2, padding)); }
};

// The value for the height (side 0) or the width (side 1).
int64_t pick(const Dims& values, int side, const char* name, int64_t least) {
  if (values.size() != 1 && values.size() != 2) {
    fail(Fault::kValue, name, " must be one integer or two, not ", values);
  }
  const int64_t value = values[side % values.size()];
  if (value < least) fail(Fault::kValue, name, " must be at least ", least, ", not ", value);
  return value;
}

Slide slide_along(int side, int64_t kernel, const Dims& stride, const Window& window) {
  return {kernel, pick(stride, side, "stride", 1), pick(window.padding, side, "padding", 0),
          pick(window.dilation, side, "dilation", 1)};
}

int channel_axis(const MetaTensor& x) {
  if (x.rank() != 3 && x.rank() != 4) {
    fail(Fault::kValue, "the input must have rank 3 or 4, not the shape ", x.shape);
  }
  return x.rank() - 3;
}

// How many places the window takes in a known size: 0 if it does not fit. With `ceil_mode`, the
// last one may hang over the end, as long as it starts before the padding there.
int64_t places(int64_t size, const Slide& slide, bool ceil_mode = false) {
  const int64_t room = slide.padded(size) - slide.span();
  if (room < 0) return ceil_mode && room > -slide.stride ? 1 : 0;
  const int64_t steps = room / slide.stride;
  const bool hangs_over = ceil_mode && room % slide.stride &&
                          slide.stride < size + slide.padding - steps * slide.stride;
  return steps + 1 + hangs_over;
}

// With an unknown kernel, the result is known if the smallest and largest that fit agree on it.
int64_t places_of_any_kernel(int64_t size, Slide slide) {
  slide.kernel = 1;
  const int64_t most = places(size, slide);
  if (most == 0) return 0;
  slide.kernel = (slide.padded(size) - 1) / slide.dilation + 1;
  return places(size, slide) == most ? most : kUnknown;
}

template <class... Cause>
[[noreturn]] void refuse_conv(const MetaTensor& x, const MetaTensor& weight,
                              const Cause&... cause) {
  fail(Fault::kValue, "cannot convolve ", x.shape, " with the weight ", weight.shape, ": ",
       cause...);
}

int64_t conv_channels(const MetaTensor& x, const MetaTensor& weight,
                      const std::optional<MetaTensor>& bias, int64_t groups) {
  if (groups < 1) fail(Fault::kValue, "groups must be at least 1, not ", groups);
  const int axis = channel_axis(x);
  const int64_t given = x.shape[axis], taken = multiply(weight.shape[1], groups);
  if (!can_equal(given, taken)) {
    refuse_conv(x, weight, "axis ", axis, " has ", given, " channels, but the weight takes ",
                taken);
  }
  if (given != kUnknown && given % groups) {
    refuse_conv(x, weight, "the channels at axis ", axis, " do not make ", groups, " equal groups");
  }
  int64_t filters = weight.shape[0];
  if (bias) {
    if (bias->rank() != 1 || !can_equal(bias->shape[0], filters)) {
      refuse_conv(x, weight, "the bias ", bias->shape, " does not match axis 0 of the weight");
    }
    same_type(x, *bias);
    filters = merge(filters, bias->shape[0]);
  }
  if (filters != kUnknown && (filters == 0 || filters % groups)) {
    refuse_conv(x, weight, "axis 0 of the weight must be a positive multiple of groups, ", groups);
  }
  return filters;
}

int64_t conv_size(const MetaTensor& x, const MetaTensor& weight, const Window& window, int side) {
  const int axis = x.rank() - 2 + side;
  const int64_t size = x.shape[axis];
  const Slide slide = slide_along(side, weight.shape[2 + side], window.stride, window);
  if (slide.kernel == 0) refuse_conv(x, weight, "the kernel is empty at axis ", 2 + side);
  if (window.same_padding && slide.stride != 1) {
    refuse_conv(x, weight, "padding 'same' needs stride 1, not ", slide.stride);
  }
  const int64_t result = window.same_padding || size == kUnknown ? size
                         : slide.kernel == kUnknown              ? places_of_any_kernel(size, slide)
                                                                 : places(size, slide);
  if (result == 0) {
    refuse_conv(x, weight, "axis ", axis, " is smaller, with its padding, than the dilated kernel");
  }
  return result;
}

}  // namespace

MetaTensor conv2d(const MetaTensor& x, const MetaTensor& weight,
                  const std::optional<MetaTensor>& bias, const Window& window, int64_t groups) {
  const int channels = channel_axis(x);
  if (weight.rank() != 4) refuse_conv(x, weight, "the weight must have rank 4");
  Dims shape = x.shape;
  shape[channels] = conv_channels(x, weight, bias, groups);
  for (int side = 0; side < 2; ++side) {
    const int axis = channels + 1 + side;
    shape[axis] = conv_size(x, weight, window, side);
    // An empty image is allowed only where there are no channels, or else no batch.
    if (x.shape[axis] != 0 || can_equal(merge(x.shape[channels], weight.shape[1]), 0)) continue;
    if (x.rank() == 3 || !can_equal(shape[0], 0))
      refuse_conv(x, weight, "axis ", axis, " is empty");
    shape[0] = 0;
  }
  return {same_type(x, weight), std::move(shape)};
}

MetaTensor max_pool2d(const MetaTensor& x, const Dims& kernel_size, const Window& window,
                      bool ceil_mode) {
  const auto refuse = [&](int axis, const auto&... cause) {
    fail(Fault::kValue, "cannot pool ", x.shape, " with the kernel ", kernel_size, ": axis ", axis,
         cause...);
  };
  for (int axis = channel_axis(x); axis < x.rank(); ++axis) {
    if (x.shape[axis] == 0) refuse(axis, " is empty");
  }
  const Dims& stride = window.stride.empty() ? kernel_size : window.stride;
  Dims shape = x.shape;
  for (int side = 0; side < 2; ++side) {
    const int axis = x.rank() - 2 + side;
    const Slide slide =
        slide_along(side, pick(kernel_size, side, "kernel_size", 1), stride, window);
    if (slide.padding > slide.kernel / 2) {
      refuse(axis, " has padding ", slide.padding, ", more than half the kernel");
    }
    if (shape[axis] != kUnknown) shape[axis] = places(shape[axis], slide, ceil_mode);
    if (shape[axis] == 0) refuse(axis, " is smaller, with its padding, than the dilated kernel");
  }
  return {numeric(x.dtype), std::move(shape)};
}

}  // namespace tensorcompat::shapes
