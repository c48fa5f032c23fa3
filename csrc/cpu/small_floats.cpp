// Exactly rounded arithmetic on small float32 tensors, where calling one of Paddle's kernels costs
// several times the work. Only the result's memory comes from Paddle.
#include <cmath>
#include <string_view>

#include "cpu/arithmetic.h"
#include "parameters.h"
#include "ref.h"

namespace tensorcompat::cpu {
namespace {

constexpr Py_ssize_t kMostElements = 4096;

// The items of the tuple that `small_floats` is given as `access`.
enum Access {
  kType,
  kDtype,
  kShape,
  kStopGradient,
  kIsContiguous,
  kAddress,
  kBumpVersion,
  kGradEnabled,
  kEmptyLike,
  kFloat32,
  kBool,
  kPlace,
  kAccessSize
};

// The first operand has `count` elements. The second has `period`, and repeats.
struct Operands {
  void* result;
  const float *x, *y;
  float z;
  Py_ssize_t count, period;
};

template <class Function>
void apply(const Operands& given, Function function) {
  const auto [result, x, y, z, count, period] = given;
  auto* to = static_cast<decltype(function(z, z, z))*>(result);
  if (period == 1) {
    const float only = *y;
    for (Py_ssize_t at = 0; at < count; ++at) to[at] = function(x[at], only, z);
    return;
  }
  for (Py_ssize_t start = 0; start < count; start += period) {
    for (Py_ssize_t at = 0; at < period; ++at) to[start + at] = function(x[start + at], y[at], z);
  }
}

enum Result { kFloats, kBools, kInPlace };

struct Loop {
  std::string_view name;
  Result result;
  void (*run)(const Operands&);
};

#define LOOP(name, result, formula)                                                              \
  {name, result, [](const Operands& given) {                                                     \
     apply(given,                                                                                \
           [](float x, [[maybe_unused]] float y, [[maybe_unused]] float z) { return formula; }); \
   }}

const Loop kLoops[] = {
    LOOP("add", kFloats, x + y),
    LOOP("add_", kInPlace, x + y),
    LOOP("subtract", kFloats, x - y),
    LOOP("multiply", kFloats, x* y),
    LOOP("divide", kFloats, x / y),
    LOOP("scale", kFloats, x* y + z),
    LOOP("clip", kFloats, x<y ? y : x> z ? z : x),
    LOOP("sqrt", kFloats, std::sqrt(x)),
    LOOP("equal", kBools, x == y),
    LOOP("less", kBools, x < y),
    LOOP("less_equal", kBools, x <= y),
    LOOP("greater", kBools, x > y),
    LOOP("greater_equal", kBools, x >= y),
};

// Reads tensors through Paddle's own descriptors. A false or null answer may come with an error.
struct Reader {
  PyObject* access;

  PyObject* operator[](Access item) const { return PyTuple_GET_ITEM(access, item); }
  Ref get(Access item, PyObject* tensor) const {
    return Ref(Py_TYPE((*this)[item])->tp_descr_get((*this)[item], tensor, nullptr));
  }
  Ref call(Access item, PyObject* tensor) const {
    return Ref(PyObject_CallOneArg((*this)[item], tensor));
  }

  float* address(PyObject* tensor) const {
    const Ref found = call(kAddress, tensor);
    return found ? static_cast<float*>(PyLong_AsVoidPtr(found.get())) : nullptr;
  }

  // The shape of a contiguous float32 tensor on which nothing is recorded.
  Ref shape_if_plain(PyObject* value) const {
    if (!PyObject_TypeCheck(value, reinterpret_cast<PyTypeObject*>((*this)[kType]))) return {};
    const Ref frozen = get(kStopGradient, value);
    if (!frozen || (frozen.get() != Py_True &&
                    Ref(PyObject_CallNoArgs((*this)[kGradEnabled])).get() != Py_False))
      return {};
    if (get(kDtype, value).get() != (*this)[kFloat32]) return {};
    return call(kIsContiguous, value).get() == Py_True ? get(kShape, value) : Ref();
  }
};

// How many elements a shape has, if they are few and it is the end of `whole`. Otherwise 0.
Py_ssize_t count_of(PyObject* shape, PyObject* whole) {
  if (!shape || !PyList_Check(shape)) return 0;
  const Py_ssize_t rank = PyList_GET_SIZE(shape), skipped = PyList_GET_SIZE(whole) - rank;
  Py_ssize_t count = skipped >= 0;
  for (Py_ssize_t dim = 0; count && dim < rank; ++dim) {
    const Py_ssize_t size = PyLong_AsSsize_t(PyList_GET_ITEM(shape, dim));
    const bool fits = size > 0 && size <= kMostElements / count;
    count *= fits && size == PyLong_AsSsize_t(PyList_GET_ITEM(whole, skipped + dim)) ? size : 0;
  }
  return count;
}

bool read_number(PyObject* value, float* number) {
  if (!PyFloat_CheckExact(value) && !PyLong_CheckExact(value)) return false;
  *number = static_cast<float>(PyFloat_AsDouble(value));
  return !PyErr_Occurred();
}

// Empty, with no error set, if the operands are not for this loop.
Ref attempt(const Loop& loop, const Reader& read, PyObject* const* args, Py_ssize_t given) {
  float number = 0;
  Operands operands{nullptr, nullptr, &number, -0.0f, 0, 1};
  const Ref shape = read.shape_if_plain(args[0]);
  if (!(operands.count = count_of(shape.get(), shape.get()))) return {};
  if (given > 2 && !read_number(args[2], &operands.z)) return {};
  if (given > 1 && !read_number(args[1], &number)) {
    if (PyErr_Occurred()) return {};
    operands.period = count_of(read.shape_if_plain(args[1]).get(), shape.get());
    if (!operands.period || !(operands.y = read.address(args[1]))) return {};
  }
  if (!(operands.x = read.address(args[0]))) return {};
  Ref result = Ref::borrow(args[0]);
  if (loop.result == kInPlace) {
    if (!read.call(kBumpVersion, args[0])) return {};
  } else {
    PyObject* like[] = {args[0], read[loop.result == kBools ? kBool : kFloat32], read[kPlace]};
    result = Ref(PyObject_Vectorcall(read[kEmptyLike], like, 3, nullptr));
  }
  if (!result || !(operands.result = read.address(result.get()))) return {};
  loop.run(operands);
  return result;
}

// `self` is the number of the loop, the fallback and the access.
PyObject* compute(PyObject* self, PyObject* const* args, Py_ssize_t given, PyObject* names) {
  if (!names && given >= 1 && given <= 3) {
    const Loop& loop = kLoops[PyLong_AsSsize_t(PyTuple_GET_ITEM(self, 0))];
    Ref result = attempt(loop, Reader{PyTuple_GET_ITEM(self, 2)}, args, given);
    if (result || PyErr_Occurred()) return result.release();
  }
  return PyObject_Vectorcall(PyTuple_GET_ITEM(self, 1), args, given, names);
}

PyMethodDef compute_method = fast_method("small_floats", compute, nullptr);

}  // namespace

PyObject* small_floats(PyObject*, PyObject* args) {
  const char* name;
  PyObject *fallback, *access;
  if (!PyArg_ParseTuple(args, "sOO!:small_floats", &name, &fallback, &PyTuple_Type, &access)) {
    return nullptr;
  }
  const Reader read{access};
  bool fits = PyTuple_GET_SIZE(access) == kAccessSize && PyType_Check(read[kType]);
  for (Access item : {kDtype, kShape, kStopGradient})
    fits = fits && Py_TYPE(read[item])->tp_descr_get;
  if (!fits) return PyErr_Format(PyExc_TypeError, "small_floats cannot read tensors with this");
  for (const Loop& loop : kLoops) {
    if (loop.name != name) continue;
    const Ref self(Py_BuildValue("nOO", &loop - kLoops, fallback, access));
    return self ? PyCFunction_New(&compute_method, self.get()) : nullptr;
  }
  return PyErr_Format(PyExc_ValueError, "there is no loop named %s", name);
}

}  // namespace tensorcompat::cpu
