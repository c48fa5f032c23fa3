#include "symbolic.h"

#include <cstring>
#include <string_view>

#include "ref.h"

namespace tensorcompat {
namespace {

// Classes are known by name, so that a library which is not in use is never imported.
bool is_class(PyTypeObject* type, const char* name, std::string_view package) {
  if (type->tp_name[0] != name[0] || std::strcmp(type->tp_name, name) != 0) return false;
  Ref module(PyObject_GetAttrString(reinterpret_cast<PyObject*>(type), "__module__"));
  const char* text = module ? PyUnicode_AsUTF8(module.get()) : nullptr;
  if (!text) {
    PyErr_Clear();
    return false;
  }
  const std::string_view path(text);
  return path.substr(0, path.find('.')) == package;
}

PyObject* call(PyObject*, PyObject* object) { return PyBool_FromLong(is_symbolic_size(object)); }

PyMethodDef functions[] = {
    {"is_symbolic_size", call, METH_O,
     "is_symbolic_size(value, /)\n--\n\nWhether it is a Dim, a torch.SymInt or a jax dimension."},
    {nullptr, nullptr, 0, nullptr},
};

}  // namespace

bool is_symbolic_size(PyObject* object) {
  // All three are heap types, which rules out the builtins and NumPy's scalars at once.
  for (PyTypeObject* type = Py_TYPE(object); PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE);
       type = type->tp_base) {
    if (is_class(type, "tensorcompat.Dim", "tensorcompat") || is_class(type, "SymInt", "torch") ||
        is_class(type, "_DimExpr", "jax")) {
      return true;
    }
  }
  return false;
}

bool add_symbolic(PyObject* module) { return PyModule_AddFunctions(module, functions) == 0; }

}  // namespace tensorcompat
