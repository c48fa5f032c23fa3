// The functions of tensorcompat.meta that PyTorch has in torch.nn.functional, and recurrence.
// Their parameters are in PyTorch's order, so some bear on no shape and are only checked.
#include "dims.h"
#include "meta_arguments.h"
#include "meta_functions.h"
#include "meta_table.h"
#include "meta_tensor.h"

namespace tensorcompat {
namespace {

using shapes::Interpolation;
using shapes::Pooling;
using shapes::Shape;

constexpr char kConv[] = "x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1";
constexpr char kConvTranspose[] =
    "x, weight, bias=None, stride=1, padding=0, output_padding=0, groups=1, dilation=1";
constexpr char kMaxPool[] = "x, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False";
constexpr char kAvgPool[] = "x, kernel_size, stride=None, padding=0, ceil_mode=False";
constexpr char kAdaptive[] = "x, output_size";
constexpr char kRecurrent[] =
    "x, state, weights, has_biases=True, num_layers=1, dropout=0.0, train=False, "
    "bidirectional=False, batch_first=False";

template <int rank>
Ref conv(const Arguments& a) {
  return counted(shapes::conv(
      rank, read_tensor(a[0], "x"), read_tensor(a[1], "weight"), read_optional_tensor(a[2], "bias"),
      read_conv_window(a[3], a[4], a[5]), read_integer_or(1, a[6], "groups")));
}

template <int rank>
Ref conv_transpose(const Arguments& a) {
  shapes::Window window = read_window(nullptr, a[4], a[7]);
  window.stride = a[3] ? read_dims(a[3], "stride") : Shape{1};
  return counted(shapes::conv_transpose(rank, read_tensor(a[0], "x"), read_tensor(a[1], "weight"),
                                        read_optional_tensor(a[2], "bias"), window,
                                        a[5] ? read_dims(a[5], "output_padding") : Shape{0},
                                        read_integer_or(1, a[6], "groups")));
}

template <Pooling pooling, int rank>
Ref pool(const Arguments& a) {
  PyObject* dilation = pooling == Pooling::kMax ? a[4] : nullptr;
  return counted(shapes::pool(pooling, rank, read_tensor(a[0], "x"), read_dims(a[1], "kernel_size"),
                              read_window(a[2], a[3], dilation),
                              read_flag(a[pooling == Pooling::kMax ? 5 : 4], "ceil_mode")));
}

template <Pooling pooling, int rank>
Ref adaptive_pool(const Arguments& a) {
  return counted(
      shapes::adaptive_pool(pooling, rank, read_tensor(a[0], "x"), read_shape_or_size(a[1])));
}

Ref interpolate(const Arguments& a) {
  constexpr Interpolation kModes[] = {Interpolation::kNearest,  Interpolation::kNearest,
                                      Interpolation::kArea,     Interpolation::kLinear,
                                      Interpolation::kBilinear, Interpolation::kBicubic,
                                      Interpolation::kTrilinear};
  const size_t mode = read_choice(
      a[3], "mode",
      {"nearest", "nearest-exact", "area", "linear", "bilinear", "bicubic", "trilinear"});
  const auto read_scale = [](PyObject* scale) { return read_real(scale, "scale_factor"); };
  std::vector<double> scales;
  if (is_given(a[2])) {
    scales = is_sequence(a[2]) ? read_each(read_list(a[2], "scale_factor", "numbers"), read_scale)
                               : std::vector<double>{read_scale(a[2])};
  }
  if (is_given(a[4])) read_flag(a[4], "align_corners");
  if (is_given(a[5]) && read_flag(a[5], "recompute_scale_factor") && is_given(a[1])) {
    shapes::fail(shapes::Fault::kValue, "recompute_scale_factor cannot go with size");
  }
  return counted(shapes::interpolate(read_tensor(a[0], "x"),
                                     is_given(a[1]) ? read_dims(a[1], "size") : Shape(), scales,
                                     kModes[mode], is_given(a[4]), read_flag(a[6], "antialias")));
}

Ref pad(const Arguments& a) {
  const auto mode = static_cast<shapes::Padding>(
      read_choice(a[2], "mode", {"constant", "reflect", "replicate", "circular"}));
  return counted(shapes::pad(read_tensor(a[0], "x"), read_dims(a[1], "pad"), mode));
}

shapes::Affine read_affine(PyObject* weight, PyObject* bias) {
  return {read_optional_tensor(weight, "weight"), read_optional_tensor(bias, "bias")};
}

shapes::Running read_running(const Arguments& a) {
  return {read_optional_tensor(a[1], "running_mean"), read_optional_tensor(a[2], "running_var")};
}

Ref attention(const Arguments& a) {
  if (a[4]) read_real(a[4], "dropout_p");
  read_flag(a[5], "is_causal");
  if (is_given(a[6]) && !is_operand(a[6])) read_real(a[6], "scale");
  return counted(shapes::attention(
      read_tensor(a[0], "query"), read_tensor(a[1], "key"), read_tensor(a[2], "value"),
      read_optional_tensor(a[3], "attn_mask"), read_flag(a[7], "enable_gqa")));
}

template <int gates>
Ref recurrent(const Arguments& a) {
  if (a[5]) read_real(a[5], "dropout");
  read_flag(a[6], "train");
  const shapes::Recurrence recurrence{
      gates, read_flag(a[3], "has_biases", true), read_integer_or(1, a[4], "num_layers"),
      read_flag(a[7], "bidirectional"), read_flag(a[8], "batch_first")};
  return to_python(shapes::recurrent(
      read_tensor(a[0], "x"),
      gates == 4 ? read_tensors(a[1], "state") : shapes::Tensors{read_tensor(a[1], "state")},
      read_tensors(a[2], "weights"), recurrence));
}

// clang-format off
constexpr Function kFunctions[] = {
  {"linear", "x, weight, bias=None", "Apply a weight of shape [outputs, inputs] to the last axis.",
   [](const Arguments& a) {
     return counted(shapes::linear(read_tensor(a[0], "x"), read_tensor(a[1], "weight"),
                                   read_optional_tensor(a[2], "bias")));
   }},
  {"embedding", "x, weight, padding_idx=None", "A row of the weight for each index.",
   [](const Arguments& a) {
     std::optional<shapes::Dim> padding_index;
     if (is_given(a[2])) padding_index = read_dim(a[2], "padding_idx");
     return counted(shapes::embedding(read_tensor(a[0], "x"), read_tensor(a[1], "weight"),
                                      padding_index));
   }},
  {"scaled_dot_product_attention",
   "query, key, value, attn_mask=None, dropout_p=0.0, is_causal=False, scale=None, "
   "enable_gqa=False", "Attention over the last two axes, [length, features].", attention},
  {"lstm", kRecurrent, "The output, h and c of an LSTM, given the state (h, c).", recurrent<4>},
  {"gru", kRecurrent, "The output and the new state of a GRU.", recurrent<3>},

  {"layer_norm", "x, normalized_shape, weight=None, bias=None", "Normalize the last axes.",
   [](const Arguments& a) {
     return to_python(shapes::layer_norm(read_tensor(a[0], "x"), read_shape_or_size(a[1]),
                                         read_affine(a[2], a[3])));
   }},
  {"rms_norm", "x, normalized_shape, weight=None", "Scale the last axes to a mean square of 1.",
   [](const Arguments& a) {
     return to_python(shapes::rms_norm(read_tensor(a[0], "x"), read_shape_or_size(a[1]),
                                       read_optional_tensor(a[2], "weight")));
   }},
  {"group_norm", "x, num_groups, weight=None, bias=None", "Normalize groups of channels.",
   [](const Arguments& a) {
     return to_python(shapes::group_norm(read_tensor(a[0], "x"), read_integer(a[1], "num_groups"),
                                         read_affine(a[2], a[3])));
   }},
  {"batch_norm", "x, running_mean, running_var, weight=None, bias=None, training=False",
   "Normalize each channel over the batch.",
   [](const Arguments& a) {
     return to_python(shapes::batch_norm(read_tensor(a[0], "x"), read_running(a),
                                         read_affine(a[3], a[4]), read_flag(a[5], "training")));
   }},
  {"instance_norm",
   "x, running_mean=None, running_var=None, weight=None, bias=None, use_input_stats=True",
   "Normalize each channel of each sample.",
   [](const Arguments& a) {
     return to_python(shapes::instance_norm(read_tensor(a[0], "x"), read_running(a),
                                            read_affine(a[3], a[4]),
                                            read_flag(a[5], "use_input_stats", true)));
   }},

  {"conv1d", kConv, "Convolve a sequence, or a batch of them.", conv<1>},
  {"conv2d", kConv, "Convolve an image, or a batch of them.", conv<2>},
  {"conv3d", kConv, "Convolve a volume, or a batch of them.", conv<3>},
  {"conv_transpose1d", kConvTranspose, "The transpose of conv1d.", conv_transpose<1>},
  {"conv_transpose2d", kConvTranspose, "The transpose of conv2d.", conv_transpose<2>},
  {"conv_transpose3d", kConvTranspose, "The transpose of conv3d.", conv_transpose<3>},
  {"max_pool1d", kMaxPool, "Pool a sequence, or a batch of them.", pool<Pooling::kMax, 1>},
  {"max_pool2d", kMaxPool, "Pool an image, or a batch of them.", pool<Pooling::kMax, 2>},
  {"max_pool3d", kMaxPool, "Pool a volume, or a batch of them.", pool<Pooling::kMax, 3>},
  {"avg_pool1d", kAvgPool, "Pool a sequence, or a batch of them.", pool<Pooling::kAverage, 1>},
  {"avg_pool2d", kAvgPool, "Pool an image, or a batch of them.", pool<Pooling::kAverage, 2>},
  {"avg_pool3d", kAvgPool, "Pool a volume, or a batch of them.", pool<Pooling::kAverage, 3>},
  {"adaptive_max_pool1d", kAdaptive, "Pool a sequence to a size.", adaptive_pool<Pooling::kMax, 1>},
  {"adaptive_max_pool2d", kAdaptive, "Pool an image to a size.", adaptive_pool<Pooling::kMax, 2>},
  {"adaptive_max_pool3d", kAdaptive, "Pool a volume to a size.", adaptive_pool<Pooling::kMax, 3>},
  {"adaptive_avg_pool1d", kAdaptive, "Pool a sequence to a size.",
   adaptive_pool<Pooling::kAverage, 1>},
  {"adaptive_avg_pool2d", kAdaptive, "Pool an image to a size.",
   adaptive_pool<Pooling::kAverage, 2>},
  {"adaptive_avg_pool3d", kAdaptive, "Pool a volume to a size.",
   adaptive_pool<Pooling::kAverage, 3>},
  {"interpolate",
   "x, size=None, scale_factor=None, mode='nearest', align_corners=None, "
   "recompute_scale_factor=None, antialias=False", "Resize the axes after the channels.",
   interpolate},
  {"pad", "x, pad, mode='constant'", "Pad the last axes, by two amounts each, last axis first.",
   pad},
};
// clang-format on

}  // namespace

bool add_meta_layers(PyObject* module) { return add_table<kFunctions>(module); }

}  // namespace tensorcompat
