// The shape and dtype that each operation gives. A rule throws Error where PyTorch would refuse
// the call whatever the unknown sizes are, or where the rank of the result depends on them.
#pragma once

#include <optional>
#include <vector>

#include "shapes/tensor.h"

namespace tensorcompat::shapes {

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
// Returns `dtype`, if arithmetic is defined on it.
DType numeric(DType dtype);
// Returns the dtype of `a` and `b`, for operations that do not promote.
DType same_type(const MetaTensor& a, const MetaTensor& b);

// layout.cpp

MetaTensor reshape(const MetaTensor& x, const Dims& shape);
MetaTensor flatten(const MetaTensor& x, int64_t start_axis, int64_t stop_axis);
MetaTensor squeeze(const MetaTensor& x, const std::optional<Dims>& axes);
MetaTensor unsqueeze(const MetaTensor& x, int64_t axis);
MetaTensor transpose(const MetaTensor& x, const Dims& perm);
// The perm that swaps two axes.
Dims swapping(const MetaTensor& x, int64_t axis, int64_t other_axis);
MetaTensor expand(const MetaTensor& x, const Dims& shape);
MetaTensor tile(const MetaTensor& x, const Dims& repeat_times);

// joining.cpp

MetaTensor concat(const std::vector<MetaTensor>& tensors, int64_t axis);
MetaTensor stack(const std::vector<MetaTensor>& tensors, int64_t axis);
MetaTensor index_select(const MetaTensor& x, const MetaTensor& index, int64_t axis);

// arithmetic.cpp

struct Operand {
  MetaTensor tensor;
  bool is_number = false;
};

Dims broadcast_shapes(const Dims* shapes, size_t count);
MetaTensor elementwise(const Operand* operands, size_t count);
MetaTensor matmul(const MetaTensor& x, const MetaTensor& y);
// No axes means all of them.
MetaTensor sum(const MetaTensor& x, const Dims& axes, std::optional<DType> dtype, bool keepdim);

// windows.cpp

// Each of the three has one value for both axes, or one for each.
struct Window {
  Dims stride, padding, dilation;
  bool same_padding = false;
};

MetaTensor conv2d(const MetaTensor& x, const MetaTensor& weight,
                  const std::optional<MetaTensor>& bias, const Window& window, int64_t groups);
// An empty stride means the kernel size.
MetaTensor max_pool2d(const MetaTensor& x, const Dims& kernel_size, const Window& window,
                      bool ceil_mode);

}  // namespace tensorcompat::shapes
