// The functions of tensorcompat.meta that combine or order elements along some axes.
#include "dims.h"
#include "meta_arguments.h"
#include "meta_functions.h"
#include "meta_table.h"
#include "meta_tensor.h"

namespace tensorcompat {
namespace {

using shapes::MetaTensor;
using shapes::Reduction;

constexpr char kReduces[] = "x, axis=None, keepdim=False";
constexpr char kReducesToDtype[] = "x, axis=None, keepdim=False, dtype=None";
constexpr char kVariance[] = "x, axis=None, unbiased=True, keepdim=False";
constexpr char kAlongAxis[] = "x, axis, dtype=None";

Ref reduce(Reduction reduction, PyObject* x, PyObject* axis, PyObject* keepdim, PyObject* dtype) {
  return counted(shapes::reduce(reduction, read_tensor(x, "x"), read_optional_axes(axis),
                                read_flag(keepdim, "keepdim"), read_optional_dtype(dtype)));
}

template <Reduction reduction>
Ref over_axes(const Arguments& a) {
  return reduce(reduction, a[0], a[1], a[2], a[3]);
}

template <Reduction reduction>
Ref over_one_axis(const Arguments& a) {
  if (is_given(a[1])) read_integer(a[1], "axis");
  return over_axes<reduction>(a);
}

Ref variance(const Arguments& a) {
  read_flag(a[2], "unbiased");
  return reduce(Reduction::kVariance, a[0], a[1], a[3], nullptr);
}

Ref with_indices(const MetaTensor& values) {
  return to_python(shapes::Tensors{values, {shapes::DType::kInt64, values.shape}});
}

Ref extreme(const Arguments& a) {
  Ref values = over_one_axis<Reduction::kExtreme>(a);
  return is_given(a[1]) ? with_indices(read_tensor(values.get(), "the result")) : values;
}

template <MetaTensor (*rule)(const MetaTensor&, int64_t, std::optional<shapes::DType>)>
Ref along_axis(const Arguments& a) {
  return to_python(
      rule(read_tensor(a[0], "x"), read_integer(a[1], "axis"), read_optional_dtype(a[2])));
}

// clang-format off
constexpr Function kFunctions[] = {
  {"sum", "x, axis=None, dtype=None, keepdim=False", "Sum over all axes, or those named.",
   [](const Arguments& a) { return reduce(Reduction::kSum, a[0], a[1], a[3], a[2]); }},
  {"prod", kReducesToDtype, "Multiply over all axes, or one.", over_one_axis<Reduction::kSum>},
  {"mean", kReducesToDtype, "Average over all axes, or those named.", over_axes<Reduction::kMean>},
  {"var", kVariance, "The variance over all axes, or those named.", variance},
  {"std", kVariance, "The standard deviation over all axes, or those named.", variance},
  {"logsumexp", "x, axis, keepdim=False", "The logarithm of a sum of exponentials.",
   over_axes<Reduction::kLogSumExp>},
  {"amax", kReduces, "The largest values.", over_axes<Reduction::kExtreme>},
  {"amin", kReduces, "The smallest values.", over_axes<Reduction::kExtreme>},
  {"max", kReduces, "The largest value; along an axis, the values and their indices.", extreme},
  {"min", kReduces, "The smallest value; along an axis, the values and their indices.", extreme},
  {"argmax", kReduces, "The indices of the largest values.", over_one_axis<Reduction::kPosition>},
  {"argmin", kReduces, "The indices of the smallest values.", over_one_axis<Reduction::kPosition>},
  {"all", kReduces, "Whether all elements are true.", over_axes<Reduction::kLogical>},
  {"any", kReduces, "Whether any element is true.", over_axes<Reduction::kLogical>},
  {"cumsum", kAlongAxis, "Running sums along an axis.", along_axis<shapes::cumsum>},
  {"softmax", kAlongAxis, "Probabilities along an axis.", along_axis<shapes::softmax>},
  {"log_softmax", kAlongAxis, "The logarithm of softmax.", along_axis<shapes::softmax>},
  {"sort", "x, axis=-1", "The values in order along an axis, and their indices.",
   [](const Arguments& a) {
     return with_indices(shapes::sort(read_tensor(a[0], "x"), read_integer_or(-1, a[1], "axis")));
   }},
  {"topk", "x, k, axis=-1", "The k largest values along an axis, and their indices.",
   [](const Arguments& a) {
     return with_indices(shapes::topk(read_tensor(a[0], "x"), read_dim(a[1], "k"),
                                      read_integer_or(-1, a[2], "axis")));
   }},
};
// clang-format on

}  // namespace

bool add_meta_reductions(PyObject* module) { return add_table<kFunctions>(module); }

}  // namespace tensorcompat
