#include "dispatcher.h"

#include <structmember.h>

#include <atomic>
#include <cstring>

#include "ref.h"
#include "type_slot.h"

namespace tensorcompat {
namespace {

// What `describe_tensors` was given. Set once and never freed.
PyTypeObject* tensor_type = nullptr;
PyTypeObject* parameter_type = nullptr;
PyObject* dtype_getter = nullptr;
PyObject* usual_dtype = nullptr;
PyObject* meta_device = nullptr;
PyObject* override_name = nullptr;

// What `describe_overrides` was given. Set once and never freed.
PyObject* override_route = nullptr;
PyObject* disabled_override = nullptr;
unsigned long function_mode = 0;
unsigned long no_subclass_overrides = 0;

// Bits whose meaning is Python's. A mode is on when either word has its bit.
thread_local unsigned long thread_modes = 0;
std::atomic<unsigned long> process_modes{0};

struct Dispatcher {
  PyObject ob_base;
  vectorcallfunc vectorcall;
  PyObject* function;
  PyObject* route;
  PyObject* shortcut;  // may be null
  Py_ssize_t operands;
  unsigned long modes;
  PyObject* dict;
  PyObject* weak_references;
};

bool is_plain(PyObject* value) {
  return Py_IS_TYPE(value, tensor_type) || Py_IS_TYPE(value, parameter_type);
}

// Numbers and None are the commonest arguments, and are told by one flag.
bool is_of_python_class(PyObject* value) {
  return PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_HEAPTYPE) && !is_plain(value);
}

// The `__torch_function__` of a value's class, or null. It is only compared, never used.
const void* override_of(PyObject* value) { return _PyType_Lookup(Py_TYPE(value), override_name); }

bool takes_calls_over(PyObject* value) {
  const void* found = is_of_python_class(value) ? override_of(value) : nullptr;
  return found && found != disabled_override;
}

// Told by name, as torch is never imported.
bool is_real_torch_tensor(PyObject* value) {
  if (!is_of_python_class(value)) return false;
  for (PyTypeObject* type = Py_TYPE(value); type; type = type->tp_base) {
    if (type->tp_name[0] == 't' && !std::strcmp(type->tp_name, "torch._C.TensorBase")) return true;
  }
  return false;
}

// The meta device counts for a call that has no tensor yet. A real torch's tensors have an
// override.
bool needs_route(PyObject* value) {
  if (value == meta_device) return true;
  return is_of_python_class(value) &&
         (PyType_IsSubtype(Py_TYPE(value), tensor_type) || override_of(value));
}

// Looks one level into lists and tuples, as for `cat`. Runs no Python code, so they stay as they
// are.
template <bool (*test)(PyObject*)>
bool any_argument(PyObject* const* values, Py_ssize_t count) {
  for (Py_ssize_t at = 0; at < count; ++at) {
    PyObject* value = values[at];
    if (PyList_Check(value) || PyTuple_Check(value)) {
      for (Py_ssize_t item = 0; item < PySequence_Fast_GET_SIZE(value); ++item) {
        if (test(PySequence_Fast_GET_ITEM(value, item))) return true;
      }
    } else if (test(value)) {
      return true;
    }
  }
  return false;
}

// 1 if every value is a plain tensor of the usual dtype, 0 if not, and -1 for an error.
int all_usual(PyObject* const* values, Py_ssize_t count) {
  for (Py_ssize_t at = 0; at < count; ++at) {
    if (!is_plain(values[at])) return 0;
    Ref dtype(Py_TYPE(dtype_getter)->tp_descr_get(dtype_getter, values[at], nullptr));
    if (!dtype) return -1;
    if (dtype.get() != usual_dtype) return 0;
  }
  return 1;
}

PyObject* routed(Dispatcher* self, PyObject* route, PyObject* const* args, Py_ssize_t count,
                 PyObject* names) {
  Ref held = Ref::borrow(route);
  Ref positional(PyTuple_New(count));
  if (!positional) return nullptr;
  for (Py_ssize_t at = 0; at < count; ++at) {
    PyTuple_SET_ITEM(positional.get(), at, Py_NewRef(args[at]));
  }
  Ref keywords(PyDict_New());
  if (!keywords) return nullptr;
  for (Py_ssize_t at = 0; names && at < PyTuple_GET_SIZE(names); ++at) {
    if (PyDict_SetItem(keywords.get(), PyTuple_GET_ITEM(names, at), args[count + at]) < 0) {
      return nullptr;
    }
  }
  return PyObject_CallFunctionObjArgs(held.get(), self, positional.get(), keywords.get(), nullptr);
}

PyObject* dispatch(PyObject* object, PyObject* const* args, size_t nargsf, PyObject* names) {
  auto* self = reinterpret_cast<Dispatcher*>(object);
  if (!self->function || !self->route) {
    return PyErr_Format(PyExc_RuntimeError, "this dispatcher has no function");
  }
  Py_ssize_t count = PyVectorcall_NARGS(nargsf);
  Py_ssize_t named = names ? PyTuple_GET_SIZE(names) : 0;
  unsigned long modes = thread_modes | process_modes.load(std::memory_order_relaxed);
  if (!modes && count == self->operands && !named && self->shortcut) {
    int usual = all_usual(args, count);
    if (usual < 0) return nullptr;
    if (usual) return PyObject_Vectorcall(Ref::borrow(self->shortcut).get(), args, nargsf, nullptr);
  }
  if ((modes & self->modes) || any_argument<needs_route>(args, count + named)) {
    if (any_argument<is_real_torch_tensor>(args, count + named)) {
      return PyErr_Format(
          PyExc_TypeError,
          "ported code was given a tensor of a real torch. The library that made it "
          "is not ported: start the program with `tensorcompat run`, which ports "
          "libraries too");
    }
    bool overridden =
        (self->modes & function_mode) &&
        ((modes & function_mode) ||
         (!(modes & no_subclass_overrides) && any_argument<takes_calls_over>(args, count + named)));
    return routed(self, overridden ? override_route : self->route, args, count, names);
  }
  return PyObject_Vectorcall(Ref::borrow(self->function).get(), args, nargsf, names);
}

PyObject* dispatcher_new(PyTypeObject* type, PyObject* args, PyObject* kwargs) {
  static const char* keywords[] = {"", "", "", nullptr};
  PyObject *function, *route;
  unsigned long modes;
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "OOk:Dispatcher", const_cast<char**>(keywords),
                                   &function, &route, &modes)) {
    return nullptr;
  }
  if (!tensor_type) return PyErr_Format(PyExc_RuntimeError, "call describe_tensors first");
  auto* self = reinterpret_cast<Dispatcher*>(type->tp_alloc(type, 0));
  if (!self) return nullptr;
  self->vectorcall = dispatch;
  self->function = Py_NewRef(function);
  self->route = Py_NewRef(route);
  self->modes = modes;
  return &self->ob_base;
}

int dispatcher_traverse(PyObject* object, visitproc visit, void* arg) {
  auto* self = reinterpret_cast<Dispatcher*>(object);
  Py_VISIT(Py_TYPE(object));
  Py_VISIT(self->function);
  Py_VISIT(self->route);
  Py_VISIT(self->shortcut);
  Py_VISIT(self->dict);
  return 0;
}

int dispatcher_clear(PyObject* object) {
  auto* self = reinterpret_cast<Dispatcher*>(object);
  Py_CLEAR(self->function);
  Py_CLEAR(self->route);
  Py_CLEAR(self->shortcut);
  Py_CLEAR(self->dict);
  return 0;
}

void dispatcher_dealloc(PyObject* object) {
  PyObject_GC_UnTrack(object);
  PyObject_ClearWeakRefs(object);
  dispatcher_clear(object);
  PyTypeObject* type = Py_TYPE(object);
  Ref owned(reinterpret_cast<PyObject*>(type));
  type->tp_free(object);
}

PyObject* dispatcher_get(PyObject* self, PyObject* instance, PyObject*) {
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

PyObject* dispatcher_repr(PyObject* self) {
  Ref name(PyObject_GetAttrString(self, "__name__"));
  return name ? PyUnicode_FromFormat("<built-in function %S>", name.get()) : nullptr;
}

// As for a function: pickles hold the name, and copies are the dispatcher itself.
PyObject* dispatcher_reduce(PyObject* self, PyObject*) {
  return PyObject_GetAttrString(self, "__qualname__");
}

PyMemberDef dispatcher_members[] = {
    {"function", T_OBJECT_EX, offsetof(Dispatcher, function), 0, nullptr},
    {"shortcut", T_OBJECT, offsetof(Dispatcher, shortcut), 0, nullptr},
    {"operands", T_PYSSIZET, offsetof(Dispatcher, operands), 0, nullptr},
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Dispatcher, vectorcall), READONLY, nullptr},
    {"__dictoffset__", T_PYSSIZET, offsetof(Dispatcher, dict), READONLY, nullptr},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(Dispatcher, weak_references), READONLY, nullptr},
    {nullptr, 0, 0, 0, nullptr},
};

PyGetSetDef dispatcher_attributes[] = {
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr},
    {nullptr, nullptr, nullptr, nullptr, nullptr},
};

PyMethodDef dispatcher_methods[] = {
    {"__reduce__", dispatcher_reduce, METH_NOARGS, nullptr},
    {nullptr, nullptr, 0, nullptr},
};

PyType_Slot dispatcher_slots[] = {
    {Py_tp_doc,
     const_cast<char*>("Dispatcher(function, route, modes, /)\n--\n\n"
                       "Calls function, unless one of the modes is on or an argument is of a "
                       "tensor subclass or is the meta device: then route(self, args, kwargs). "
                       "With no mode on at all, "
                       "a call of just `operands` usual tensors goes to `shortcut`.")},
    slot(Py_tp_new, dispatcher_new),
    slot(Py_tp_dealloc, dispatcher_dealloc),
    slot(Py_tp_traverse, dispatcher_traverse),
    slot(Py_tp_clear, dispatcher_clear),
    slot(Py_tp_call, PyVectorcall_Call),
    slot(Py_tp_descr_get, dispatcher_get),
    slot(Py_tp_repr, dispatcher_repr),
    {Py_tp_members, dispatcher_members},
    {Py_tp_getset, dispatcher_attributes},
    {Py_tp_methods, dispatcher_methods},
    {0, nullptr},
};

PyType_Spec dispatcher_spec = {"tensorcompat._core.Dispatcher", sizeof(Dispatcher), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE |
                                   Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
                               dispatcher_slots};

PyObject* describe_tensors(PyObject*, PyObject* args) {
  PyTypeObject *tensor, *parameter;
  PyObject *getter, *usual, *meta;
  if (!PyArg_ParseTuple(args, "O!O!OOO:describe_tensors", &PyType_Type, &tensor, &PyType_Type,
                        &parameter, &getter, &usual, &meta)) {
    return nullptr;
  }
  if (!Py_TYPE(getter)->tp_descr_get) {
    return PyErr_Format(PyExc_TypeError, "the dtype must be given by a descriptor, not %R", getter);
  }
  if (tensor_type) {
    if (tensor == tensor_type) Py_RETURN_NONE;
    return PyErr_Format(PyExc_RuntimeError, "dispatchers already serve '%s'", tensor_type->tp_name);
  }
  if (!(override_name = PyUnicode_InternFromString("__torch_function__"))) return nullptr;
  parameter_type = reinterpret_cast<PyTypeObject*>(Py_NewRef(parameter));
  dtype_getter = Py_NewRef(getter);
  usual_dtype = Py_NewRef(usual);
  meta_device = Py_NewRef(meta);
  tensor_type = reinterpret_cast<PyTypeObject*>(Py_NewRef(tensor));
  Py_RETURN_NONE;
}

PyObject* describe_overrides(PyObject*, PyObject* args) {
  PyObject *route, *disabled;
  unsigned long mode, off;
  if (!PyArg_ParseTuple(args, "OOkk:describe_overrides", &route, &disabled, &mode, &off)) {
    return nullptr;
  }
  if (override_route) return PyErr_Format(PyExc_RuntimeError, "overrides already have a route");
  override_route = Py_NewRef(route);
  disabled_override = Py_NewRef(disabled);
  no_subclass_overrides = off;
  function_mode = mode;
  Py_RETURN_NONE;
}

PyObject* active_modes(PyObject*, PyObject*) {
  return PyLong_FromUnsignedLong(thread_modes | process_modes.load());
}

PyObject* set_thread_mode(PyObject*, PyObject* args) {
  unsigned long mode;
  int on;
  if (!PyArg_ParseTuple(args, "kp:set_thread_mode", &mode, &on)) return nullptr;
  bool was = thread_modes & mode;
  thread_modes = on ? thread_modes | mode : thread_modes & ~mode;
  return PyBool_FromLong(was);
}

PyObject* set_process_mode(PyObject*, PyObject* args) {
  unsigned long mode;
  int on;
  if (!PyArg_ParseTuple(args, "kp:set_process_mode", &mode, &on)) return nullptr;
  return PyBool_FromLong(
      ((on ? process_modes.fetch_or(mode) : process_modes.fetch_and(~mode)) & mode) != 0);
}

PyMethodDef functions[] = {
    {"describe_tensors", describe_tensors, METH_VARARGS,
     "describe_tensors(tensor, parameter, dtype_descriptor, usual_dtype, meta_device, /)\n--\n\n"
     "Tell dispatchers which two classes are plain tensors, which dtype is the usual one, and "
     "which object is the meta device."},
    {"describe_overrides", describe_overrides, METH_VARARGS,
     "describe_overrides(route, disabled, mode, no_subclasses, /)\n--\n\n"
     "A dispatcher that has `mode` takes this route while that mode is on. So it does for an "
     "argument whose __torch_function__ is not `disabled`, unless `no_subclasses` is on."},
    {"active_modes", active_modes, METH_NOARGS, "The modes that are on for this thread, as bits."},
    {"set_thread_mode", set_thread_mode, METH_VARARGS,
     "set_thread_mode(mode, on, /)\n--\n\nSwitch a mode for this thread. Returns how it was."},
    {"set_process_mode", set_process_mode, METH_VARARGS,
     "set_process_mode(mode, on, /)\n--\n\nSwitch a mode for all threads. Returns how it was."},
    {nullptr, nullptr, 0, nullptr},
};

}  // namespace

int bind_dispatcher(PyObject* module) {
  Ref type(PyType_FromSpec(&dispatcher_spec));
  if (!type || PyModule_AddObjectRef(module, "Dispatcher", type.get()) < 0) return -1;
  return PyModule_AddFunctions(module, functions);
}

}  // namespace tensorcompat
