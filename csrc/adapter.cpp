#include "adapter.h"

#include <structmember.h>

#include <cstddef>
#include <new>

#include "engine/guard.h"
#include "engine/internals.h"
#include "engine/plan.h"
#include "engine/plan_cache.h"
#include "lock.h"
#include "parameters.h"
#include "ref.h"
#include "type_slot.h"

#ifdef _MSC_VER
#define TENSORCOMPAT_NOINLINE __declspec(noinline)
#else
#define TENSORCOMPAT_NOINLINE __attribute__((noinline))
#endif

namespace tensorcompat {
namespace {

using namespace engine;

// Its three objects are set at creation and never change.
struct Adapter {
  PyObject ob_base;
  vectorcallfunc vectorcall;
  Callee target;
  PyObject* planner;
  PyObject* twin;  // the same translation as a Python function; it holds all the attributes
  PyObject* weakrefs;
  alignas(PlanCache) unsigned char storage[sizeof(PlanCache)];  // keeps offsetof valid

  PlanCache& cache() { return *std::launder(reinterpret_cast<PlanCache*>(storage)); }
};

Adapter* as_adapter(PyObject* self) { return reinterpret_cast<Adapter*>(self); }

// Calling

ShapeRef shape_of(PyObject* self, Py_ssize_t positionals, PyObject* kwnames) {
  PlanCache& cache = as_adapter(self)->cache();
  {
    ObjectLock lock(self);
    if (Shape* shape = cache.find(positionals, kwnames)) return ShapeRef(shape);
  }
  return cache.obtain(self, positionals, kwnames);
}

TENSORCOMPAT_NOINLINE PyObject* call_by_plan(PyObject* self, PyObject* const* args, size_t nargsf,
                                             PyObject* kwnames) {
  Adapter* adapter = as_adapter(self);
  ShapeRef shape = shape_of(self, PyVectorcall_NARGS(nargsf), kwnames);
  if (!shape) return nullptr;
  for (Slot* slot = &shape->root;;) {
    Reply* reply = slot->load(std::memory_order_acquire);
    if (!reply) {
      reply = adapter->cache().learn(self, adapter->planner, adapter->target, shape.get(), slot);
      if (!reply) return nullptr;
    }
    // As in torch.compile(adapter): the twin keeps converters and the function in one graph.
    if (reply->calls_python() && frame_hook()) {
      return PyObject_Vectorcall(adapter->twin, args, nargsf, kwnames);
    }
    if (!reply->is_question()) return reply->run(args, nargsf);
    int answer = reply->answer(args);
    if (answer < 0) return nullptr;
    slot = &reply->next[answer];
  }
}

// The commonest call, native and without keywords, is a test and a jump.
PyObject* call(PyObject* self, PyObject* const* args, size_t nargsf, PyObject* kwnames) {
  Adapter* adapter = as_adapter(self);
  if (!kwnames && adapter->cache().is_untouched(PyVectorcall_NARGS(nargsf))) {
    return adapter->target(args, nargsf, nullptr);
  }
  return call_by_plan(self, args, nargsf, kwnames);
}

// Life cycle

PyObject* create(PyTypeObject* type, PyObject* args, PyObject* kwargs) {
  static const char* names[] = {"", "", "", nullptr};
  PyObject *target, *planner, *twin;
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "OOO!:Adapter", const_cast<char**>(names), &target,
                                   &planner, &PyFunction_Type, &twin)) {
    return nullptr;
  }
  Adapter* adapter = PyObject_GC_New(Adapter, type);
  if (!adapter) return nullptr;
  adapter->vectorcall = call;
  adapter->target = Callee::of(Py_NewRef(target));
  adapter->planner = Py_NewRef(planner);
  adapter->twin = Py_NewRef(twin);
  adapter->weakrefs = nullptr;
  new (adapter->storage) PlanCache();
  PyObject_GC_Track(adapter);
  return &adapter->ob_base;
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Adapter* adapter = as_adapter(self);
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(adapter->target.callable);
  Py_VISIT(adapter->planner);
  Py_VISIT(adapter->twin);
  return adapter->cache().traverse(visit, arg);
}

// The three objects are older than the adapter, so a cycle through them has another link to break.
int clear(PyObject* self) {
  as_adapter(self)->cache().clear();
  return 0;
}

void destroy(PyObject* self) {
  Adapter* adapter = as_adapter(self);
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  // clang-format off
  Py_TRASHCAN_BEGIN(self, destroy)
  if (adapter->weakrefs) PyObject_ClearWeakRefs(self);
  adapter->cache().~PlanCache();
  Py_DECREF(adapter->target.callable);
  Py_DECREF(adapter->planner);
  Py_DECREF(adapter->twin);
  PyObject_GC_Del(self);
  Py_DECREF(type);
  Py_TRASHCAN_END
  // clang-format on
}

// Passing for a function

bool is_named(PyObject* name, const char* expected) {
  return PyUnicode_Check(name) && PyUnicode_CompareWithASCIIString(name, expected) == 0;
}

// A callable that is no function keeps its attributes, such as a ufunc's `reduce`. Its special
// names describe it, and not the adapter.
bool is_lent(const Adapter* adapter, PyObject* name) {
  if (PyFunction_Check(adapter->target.callable) || !PyUnicode_Check(name)) return false;
  return PyUnicode_GetLength(name) < 2 || PyUnicode_ReadChar(name, 0) != '_' ||
         PyUnicode_ReadChar(name, 1) != '_';
}

PyObject* get_attribute(PyObject* self, PyObject* name) {
  // The type has a __module__ of its own.
  if (!is_named(name, "__module__")) {
    PyObject* own = PyObject_GenericGetAttr(self, name);
    if (own || !PyErr_ExceptionMatches(PyExc_AttributeError)) return own;
    PyErr_Clear();
  }
  Adapter* adapter = as_adapter(self);
  PyObject* set = PyObject_GetAttr(adapter->twin, name);
  if (set || !PyErr_ExceptionMatches(PyExc_AttributeError) || !is_lent(adapter, name)) return set;
  PyErr_Clear();
  return PyObject_GetAttr(adapter->target.callable, name);
}

PyObject* list_attributes(PyObject* self, PyObject*) {
  Adapter* adapter = as_adapter(self);
  Ref own(PyObject_Dir(adapter->twin));
  Ref names(own ? PySet_New(own.get()) : nullptr);
  Ref lent(names ? PyObject_Dir(adapter->target.callable) : nullptr);
  if (!lent) return nullptr;
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(lent.get()); ++i) {
    PyObject* name = PyList_GET_ITEM(lent.get(), i);
    if (is_lent(adapter, name) && PySet_Add(names.get(), name) < 0) return nullptr;
  }
  return PySequence_List(names.get());
}

int set_attribute(PyObject* self, PyObject* name, PyObject* value) {
  if (PyObject_SetAttr(as_adapter(self)->twin, name, value) == 0) return 0;
  // The signature that is made on demand is not stored, yet deleting it must work.
  if (value || !is_named(name, "__signature__")) return -1;
  PyErr_Clear();
  return 0;
}

PyObject* bind(PyObject* self, PyObject* instance, PyObject*) {
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

PyObject* repr(PyObject* self) {
  Ref name(PyObject_GetAttrString(as_adapter(self)->twin, "__qualname__"));
  return name ? PyUnicode_FromFormat("<function %S at %p>", name.get(), self) : nullptr;
}

// A name makes pickle store a reference, and copy return the object itself.
PyObject* reduce(PyObject* self, PyObject*) {
  return PyObject_GetAttrString(as_adapter(self)->twin, "__qualname__");
}

PyObject* get_class(PyObject*, void*) { return Py_NewRef(&PyFunction_Type); }

PyObject* get_doc(PyObject* self, void*) {
  return PyObject_GetAttrString(as_adapter(self)->twin, "__doc__");
}

// Made on demand, unless one was set. Without it, getfullargspec would describe the twin. Paddle's
// tracer wants just that, and gets it by deleting __signature__ and __wrapped__ for a moment.
PyObject* get_signature(PyObject* self, void*) {
  PyObject* twin = as_adapter(self)->twin;
  PyObject* set = PyObject_GetAttrString(twin, "__signature__");
  if (set || !PyErr_ExceptionMatches(PyExc_AttributeError)) return set;
  PyErr_Clear();
  if (!Ref(PyObject_GetAttrString(twin, "__wrapped__"))) return nullptr;
  return PyObject_CallMethod(as_adapter(self)->planner, "signature", nullptr);
}

// A class makes these three methods static or class methods, but only if they are real functions.
PyObject* set_name(PyObject* self, PyObject* args) {
  PyObject *owner, *name;
  if (!PyArg_ParseTuple(args, "O!U:__set_name__", &PyType_Type, &owner, &name)) return nullptr;
  bool is_static = is_named(name, "__new__");
  if (is_static || is_named(name, "__init_subclass__") || is_named(name, "__class_getitem__")) {
    Ref method(is_static ? PyStaticMethod_New(self) : PyClassMethod_New(self));
    if (!method || PyType_Type.tp_setattro(owner, name, method.get()) < 0) return nullptr;
  }
  Py_RETURN_NONE;
}

PyMethodDef methods[] = {
    {"__dir__", list_attributes, METH_NOARGS, nullptr},
    {"__reduce__", reduce, METH_NOARGS, nullptr},
    {"__set_name__", set_name, METH_VARARGS, nullptr},
    {},
};

PyGetSetDef properties[] = {
    {"__class__", get_class, nullptr, nullptr, nullptr},
    {"__doc__", get_doc, nullptr, nullptr, nullptr},
    {"__signature__", get_signature, nullptr, nullptr, nullptr},
    {},
};

PyMemberDef members[] = {
    {"_planner", T_OBJECT, offsetof(Adapter, planner), READONLY, nullptr},
    {"_twin", T_OBJECT, offsetof(Adapter, twin), READONLY, nullptr},
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Adapter, vectorcall), READONLY, nullptr},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(Adapter, weakrefs), READONLY, nullptr},
    {},
};

PyObject* call_untraced(PyObject*, PyObject* const* args, Py_ssize_t count) {
  if (count == 0) return PyErr_Format(PyExc_TypeError, "call_untraced() needs a function");
  Untraced untraced;
  return PyObject_Vectorcall(args[0], args + 1, static_cast<size_t>(count - 1), nullptr);
}

PyMethodDef functions[] = {
    fast_method("call_untraced", call_untraced,
                "call_untraced(function, /, *args)\n--\n\nCall it out of tracers' sight."),
    {},
};

}  // namespace

int bind_adapter(PyObject* module) {
  if (init_guards() < 0 || PyModule_AddFunctions(module, functions) < 0) return -1;
  PyType_Slot slots[] = {
      slot(Py_tp_new, create),
      slot(Py_tp_dealloc, destroy),
      slot(Py_tp_traverse, traverse),
      slot(Py_tp_clear, clear),
      slot(Py_tp_call, PyVectorcall_Call),
      slot(Py_tp_getattro, get_attribute),
      slot(Py_tp_setattro, set_attribute),
      slot(Py_tp_descr_get, bind),
      slot(Py_tp_repr, repr),
      slot(Py_tp_methods, methods),
      slot(Py_tp_getset, properties),
      slot(Py_tp_members, members),
      {},
  };
  PyType_Spec spec = {"tensorcompat._core.Adapter", sizeof(Adapter), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                          Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_IMMUTABLETYPE,
                      slots};
  Ref type(PyType_FromSpec(&spec));
  return type ? PyModule_AddObjectRef(module, "Adapter", type.get()) : -1;
}

}  // namespace tensorcompat
