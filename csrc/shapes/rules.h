// The shape and dtype that each operation gives. A result is right at every size at which PyTorch
// takes the call. A rule throws Error where PyTorch would refuse the call whatever the sizes are,
// where named sizes that must agree do not, or where the rank or the number of results could vary.
#pragma once

#include <optional>
#include <vector>

#include "shapes/tensor.h"

namespace tensorcompat::shapes {

using Tensors = std::vector<MetaTensor>;
using OptionalTensor = std::optional<MetaTensor>;

// promotion.cpp

// A Python number is weaker than a tensor of rank 0, which is weaker than any other tensor.
enum class Strength { kNumber, kRankZero, kTensor };

struct Typed {
  DType dtype;
  Strength strength;
};

DType promote_types(DType a, DType b);
DType result_type(Typed a, Typed b);
DType sum_type(DType dtype);
DType quotient_type(DType dtype);
DType real_type(DType dtype);
// These three return `dtype`, if it has arithmetic, is a float, or has an order.
DType numeric(DType dtype);
DType floating(DType dtype);
DType ordered(DType dtype);
void check_index_type(DType dtype);
// Returns the dtype of `a` and `b`, for operations that do not promote.
DType same_type(const MetaTensor& a, const MetaTensor& b);

// layout.cpp

MetaTensor reshape(const MetaTensor& x, Shape shape);
MetaTensor flatten(const MetaTensor& x, int64_t start_axis, int64_t stop_axis);
MetaTensor unflatten(const MetaTensor& x, int64_t axis, const Shape& sizes);
MetaTensor squeeze(const MetaTensor& x, const std::optional<Axes>& axes);
MetaTensor unsqueeze(const MetaTensor& x, int64_t axis);
MetaTensor transpose(const MetaTensor& x, const Axes& perm);
// The perm that swaps two axes.
Shape swapping(const MetaTensor& x, int64_t axis, int64_t other_axis);
MetaTensor expand(const MetaTensor& x, const Shape& shape);
MetaTensor tile(const MetaTensor& x, const Shape& repeat_times);
MetaTensor arange(const Dim& start, const Dim& end, const Dim& step, DType dtype);
MetaTensor arange_of_reals(double start, double end, double step, DType dtype);

// joining.cpp

MetaTensor concat(const Tensors& tensors, int64_t axis);
MetaTensor stack(const Tensors& tensors, int64_t axis);
// Into pieces of one size, but for the last.
Tensors split_evenly(const MetaTensor& x, const Dim& size, int64_t axis);
Tensors split(const MetaTensor& x, const std::vector<Dim>& sizes, int64_t axis);
Tensors chunk(const MetaTensor& x, int64_t chunks, int64_t axis);
Tensors unbind(const MetaTensor& x, int64_t axis);

// indexing.cpp

// One item between the brackets of x[...].
struct Index {
  enum Kind { kPosition, kSlice, kNewAxis, kEllipsis };

  Kind kind;
  Dim start = 0;  // Or the position.
  std::optional<Dim> stop = std::nullopt;
  Dim step = 1;
};

MetaTensor subscript(const MetaTensor& x, const std::vector<Index>& indices);
MetaTensor narrow(const MetaTensor& x, int64_t axis, const Dim& start, const Dim& length);
MetaTensor index_select(const MetaTensor& x, const MetaTensor& index, int64_t axis);
MetaTensor gather(const MetaTensor& x, const MetaTensor& index, int64_t axis);
// With no `source`, a number is written.
MetaTensor scatter(const MetaTensor& x, const MetaTensor& index, const OptionalTensor& source,
                   int64_t axis);
MetaTensor embedding(const MetaTensor& index, const MetaTensor& weight,
                     const std::optional<Dim>& padding_index);

// arithmetic.cpp

struct Operand {
  MetaTensor tensor;
  bool is_number = false;
};

// Operators that differ in the dtypes that they take or give.
enum class Binary { kAdd, kSubtract, kDivide, kFloorDivide, kCompare, kBitwise };
enum class Unary { kSign, kAbsolute, kInvert };

Shape broadcast_shapes(const Shape* shapes, size_t count);
// Leaves out the last two axes of each.
Shape broadcast_batches(const Shape& a, const Shape& b);
MetaTensor elementwise(const Operand* operands, size_t count);
MetaTensor binary(Binary operation, const Operand (&operands)[2]);
MetaTensor unary(Unary operation, const MetaTensor& x);
MetaTensor where(const MetaTensor& condition, const Operand (&operands)[2]);
MetaTensor masked_fill(const MetaTensor& x, const MetaTensor& mask, const Operand& value);
MetaTensor matmul(const MetaTensor& x, const MetaTensor& y);

// reductions.cpp

// Reductions that differ in their dtypes, or in whether they take an empty axis.
enum class Reduction { kSum, kMean, kVariance, kLogSumExp, kExtreme, kPosition, kLogical };

// With no `axes`, all are reduced. So they are with an empty list, but for kLogical.
MetaTensor reduce(Reduction reduction, const MetaTensor& x, const std::optional<Axes>& axes,
                  bool keepdim, std::optional<DType> dtype = std::nullopt);
MetaTensor cumsum(const MetaTensor& x, int64_t axis, std::optional<DType> dtype);
MetaTensor softmax(const MetaTensor& x, int64_t axis, std::optional<DType> dtype);
// The values; their indices have the same shape.
MetaTensor sort(const MetaTensor& x, int64_t axis);
MetaTensor topk(const MetaTensor& x, const Dim& k, int64_t axis);

// windows.cpp. `rank` is the number of spatial axes, which come last.

// Each has one value for all spatial axes, or one for each.
struct Window {
  Shape stride, padding, dilation;
  bool same_padding = false;
};

enum class Pooling { kMax, kAverage };

// The axis of the channels: 1 in a batch, and else 0.
int channel_axis(const MetaTensor& x, int rank);
// The value for one of the spatial axes, which must be at least `least`.
const Dim& value_for_side(const Shape& values, int side, int rank, const char* name, int64_t least);
MetaTensor conv(int rank, const MetaTensor& x, const MetaTensor& weight, const OptionalTensor& bias,
                const Window& window, int64_t groups);
MetaTensor conv_transpose(int rank, const MetaTensor& x, const MetaTensor& weight,
                          const OptionalTensor& bias, const Window& window,
                          const Shape& output_padding, int64_t groups);
// An empty stride means the kernel size.
MetaTensor pool(Pooling pooling, int rank, const MetaTensor& x, const Shape& kernel_size,
                const Window& window, bool ceil_mode);

// resizing.cpp

enum class Padding { kConstant, kReflect, kReplicate, kCircular };
enum class Interpolation { kNearest, kArea, kLinear, kBilinear, kBicubic, kTrilinear };

// Two amounts for each axis, from the last axis back.
MetaTensor pad(const MetaTensor& x, const Shape& amounts, Padding mode);
// An unknown size in `output_size` keeps the input's.
MetaTensor adaptive_pool(Pooling pooling, int rank, const MetaTensor& x, const Shape& output_size);
// Takes either `size` or `scales`.
MetaTensor interpolate(const MetaTensor& x, const Shape& size, const std::vector<double>& scales,
                       Interpolation mode, bool has_align_corners, bool antialias);

// norms.cpp

struct Affine {
  OptionalTensor weight, bias;
};

struct Running {
  OptionalTensor mean, variance;
};

MetaTensor layer_norm(const MetaTensor& x, const Shape& normalized_shape, const Affine& affine);
MetaTensor rms_norm(const MetaTensor& x, const Shape& normalized_shape,
                    const OptionalTensor& weight);
MetaTensor group_norm(const MetaTensor& x, int64_t groups, const Affine& affine);
MetaTensor batch_norm(const MetaTensor& x, const Running& running, const Affine& affine,
                      bool training);
MetaTensor instance_norm(const MetaTensor& x, const Running& running, const Affine& affine,
                         bool use_input_stats);

// layers.cpp

MetaTensor linear(const MetaTensor& x, const MetaTensor& weight, const OptionalTensor& bias);
MetaTensor attention(const MetaTensor& query, const MetaTensor& key, const MetaTensor& value,
                     const OptionalTensor& mask, bool grouped);

struct Recurrence {
  int gates;  // 4 for an LSTM, and 3 for a GRU.
  bool has_biases;
  int64_t layers;
  bool bidirectional, batch_first;
};

// The output, then the new states.
Tensors recurrent(const MetaTensor& x, Tensors states, const Tensors& weights,
                  const Recurrence& recurrence);

}  // namespace tensorcompat::shapes
