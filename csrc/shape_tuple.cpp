#include "shape_tuple.h"

#include "ref.h"
#include "type_slot.h"

namespace tensorcompat {
namespace {

// The items of a sequence in a subclass of tuple, past the checks of its own constructor.
PyObject* as_instance(PyTypeObject* type, const Ref& items) {
  if (!items) return nullptr;
  Ref args(PyTuple_Pack(1, items.get()));
  return args ? PyTuple_Type.tp_new(type, args.get(), nullptr) : nullptr;
}

PyObject* subscript(PyObject* self, PyObject* key) {
  Ref found(PyTuple_Type.tp_as_mapping->mp_subscript(self, key));
  return PySlice_Check(key) ? as_instance(Py_TYPE(self), found) : found.release();
}

PyType_Slot slots[] = {
    {Py_tp_doc, const_cast<char*>("A tuple whose slices have its own class.")},
    slot(Py_mp_subscript, subscript),
    {0, nullptr},
};

PyType_Spec spec = {"tensorcompat._core.ShapeTuple", 0, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                    slots};

// `closure` is the pair that `shape_getter` was given.
PyObject* read_shape(PyObject* closure, PyObject* tensor) {
  PyObject* descriptor = PyTuple_GET_ITEM(closure, 0);
  Ref sizes(Py_TYPE(descriptor)->tp_descr_get(descriptor, tensor, nullptr));
  if (!sizes) return nullptr;
  return as_instance(reinterpret_cast<PyTypeObject*>(PyTuple_GET_ITEM(closure, 1)),
                     PyList_Check(sizes.get()) ? Ref(PyList_AsTuple(sizes.get())) : sizes);
}

PyMethodDef reader = {"shape", read_shape, METH_O, nullptr};

PyObject* shape_getter(PyObject*, PyObject* args) {
  PyObject* descriptor;
  PyTypeObject* type;
  if (!PyArg_ParseTuple(args, "OO!:shape_getter", &descriptor, &PyType_Type, &type)) return nullptr;
  if (!Py_TYPE(descriptor)->tp_descr_get || !PyType_IsSubtype(type, &PyTuple_Type)) {
    return PyErr_Format(PyExc_TypeError, "shape_getter takes a descriptor and a subclass of tuple");
  }
  return PyCFunction_New(&reader, args);
}

PyMethodDef functions[] = {
    {"shape_getter", shape_getter, METH_VARARGS,
     "shape_getter(descriptor, cls, /)\n--\n\n"
     "A function that gives what the descriptor reads from an object, as an instance of cls."},
    {nullptr, nullptr, 0, nullptr},
};

}  // namespace

int bind_shape_tuple(PyObject* module) {
  Ref type(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(&PyTuple_Type)));
  if (!type || PyModule_AddObjectRef(module, "ShapeTuple", type.get()) < 0) return -1;
  return PyModule_AddFunctions(module, functions);
}

}  // namespace tensorcompat
