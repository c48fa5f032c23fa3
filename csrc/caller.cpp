#include "caller.h"

#include <atomic>
#include <cstdint>

#include "ref.h"
#include "type_slot.h"

namespace tensorcompat {
namespace {

// The port's own code has this very dict as its builtins. Made once and never freed.
PyObject* ported_builtins = nullptr;

// What `judge_callers` was given, for all other code. Set once and never freed.
PyObject* verdicts = nullptr;
PyObject* judge = nullptr;
PyObject* file_key = nullptr;
PyObject* name_key = nullptr;

// What `attribute_hook` was given. A slot function has no closure, so there is one hook a process.
PyTypeObject* hooked_type = nullptr;
PyTypeObject* hooked_subclass = nullptr;
PyObject* hooked_table = nullptr;
PyObject* hooked_fallback = nullptr;

// The globals that `always_native` was given, placed by their address. Each is kept for good, and
// one whose place is taken is only told more slowly.
constexpr std::uintptr_t kPlaces = 4096;
std::atomic<PyObject*> native_globals[kPlaces];

std::atomic<PyObject*>& place_of(PyObject* globals) {
  return native_globals[reinterpret_cast<std::uintptr_t>(globals) / 64 % kPlaces];
}

PyObject* always_native(PyObject*, PyObject* globals) {
  PyObject* empty = nullptr;
  if (place_of(globals).compare_exchange_strong(empty, globals)) Py_INCREF(globals);
  Py_RETURN_NONE;
}

// Empty if the key is missing, and then an error may be set.
Ref lookup(PyObject* dict, PyObject* key) {
#if PY_VERSION_HEX >= 0x030D0000
  PyObject* found;
  return Ref(PyDict_GetItemRef(dict, key, &found) > 0 ? found : nullptr);
#else
  return Ref::borrow(PyDict_GetItemWithError(dict, key));
#endif
}

// 1 if the running Python code is ported, 0 if not, and -1 for an error.
int caller_is_ported() {
  if (PyEval_GetBuiltins() == ported_builtins) return 1;
  PyObject* globals = judge ? PyEval_GetGlobals() : nullptr;
  if (!globals || place_of(globals).load(std::memory_order_relaxed) == globals) return 0;
  Ref source = lookup(globals, file_key);
  if (!source && !PyErr_Occurred()) source = lookup(globals, name_key);
  if (source && PyUnicode_CheckExact(source.get())) {
    Ref verdict = lookup(verdicts, source.get());
    if (verdict && PyBool_Check(verdict.get())) return verdict.get() == Py_True;
  }
  if (PyErr_Occurred()) return -1;
  Ref verdict(PyObject_CallNoArgs(judge));
  return verdict ? PyObject_IsTrue(verdict.get()) : -1;
}

PyObject* judge_callers(PyObject*, PyObject* args) {
  PyObject *table, *function;
  if (!PyArg_ParseTuple(args, "O!O:judge_callers", &PyDict_Type, &table, &function)) return nullptr;
  if (judge) return PyErr_Format(PyExc_RuntimeError, "callers already have a judge");
  if (!(file_key = PyUnicode_InternFromString("__file__")) ||
      !(name_key = PyUnicode_InternFromString("__name__"))) {
    return nullptr;
  }
  verdicts = Py_NewRef(table);
  judge = Py_NewRef(function);
  Py_RETURN_NONE;
}

// What `attribute` would give for `instance` (null for the class itself) if it stood in `type`.
PyObject* bind(const Ref& attribute, PyObject* instance, PyObject* type) {
  if (!attribute) return nullptr;
  descrgetfunc get = Py_TYPE(attribute.get())->tp_descr_get;
  return get ? get(attribute.get(), instance, type) : Py_NewRef(attribute.get());
}

// Immutable, so a cycle through one is broken at its table and it needs no tp_clear.
struct Switch {
  PyObject ob_base;
  PyObject* name;
  PyObject* table;
  PyObject* native;  // null when only ported code has the attribute
};

PyObject* switch_new(PyTypeObject* type, PyObject* args, PyObject* kwargs) {
  static const char* keywords[] = {"", "", "", nullptr};
  PyObject *name, *table, *native = nullptr;
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "UO|O:Switch", const_cast<char**>(keywords), &name,
                                   &table, &native)) {
    return nullptr;
  }
  auto* self = reinterpret_cast<Switch*>(type->tp_alloc(type, 0));
  if (!self) return nullptr;
  self->name = Py_NewRef(name);
  self->table = Py_NewRef(table);
  self->native = Py_XNewRef(native);
  return &self->ob_base;
}

int switch_traverse(PyObject* object, visitproc visit, void* arg) {
  auto* self = reinterpret_cast<Switch*>(object);
  Py_VISIT(Py_TYPE(object));
  Py_VISIT(self->name);
  Py_VISIT(self->table);
  Py_VISIT(self->native);
  return 0;
}

void switch_dealloc(PyObject* object) {
  PyObject_GC_UnTrack(object);
  auto* self = reinterpret_cast<Switch*>(object);
  PyTypeObject* type = Py_TYPE(object);
  Ref owned[] = {Ref(reinterpret_cast<PyObject*>(type)), Ref(self->name), Ref(self->table),
                 Ref(self->native)};
  type->tp_free(object);
}

// The choice is made on lookup, not on call, so a bound method keeps its meaning wherever it goes.
PyObject* switch_get(PyObject* object, PyObject* instance, PyObject* type) {
  auto* self = reinterpret_cast<Switch*>(object);
  int ported = caller_is_ported();
  if (ported < 0) return nullptr;
  if (ported) return bind(Ref(PyObject_GetItem(self->table, self->name)), instance, type);
  if (self->native) return bind(Ref::borrow(self->native), instance, type);
  return PyErr_Format(PyExc_AttributeError, "'%s' object has no attribute '%U'",
                      instance ? Py_TYPE(instance)->tp_name : "type", self->name);
}

PyType_Slot switch_slots[] = {
    {Py_tp_doc, const_cast<char*>("Switch(name, table, native=..., /)\n--\n\n"
                                  "A class attribute that is table[name] to ported code, and "
                                  "native to any other.")},
    slot(Py_tp_new, switch_new),
    slot(Py_tp_dealloc, switch_dealloc),
    slot(Py_tp_traverse, switch_traverse),
    slot(Py_tp_descr_get, switch_get),
    {0, nullptr},
};

PyType_Spec switch_spec = {"tensorcompat._core.Switch", sizeof(Switch), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE,
                           switch_slots};

PyObject* hooked_getattro(PyObject* self, PyObject* name) {
  int ported = caller_is_ported();
  if (ported <= 0) return ported ? nullptr : PyObject_GenericGetAttr(self, name);
  // A subclass may override the name, which is for the fallback to see.
  if (Py_IS_TYPE(self, hooked_type) || Py_IS_TYPE(self, hooked_subclass)) {
    int known = PyDict_Contains(hooked_table, name);
    if (known < 0) return nullptr;
    if (known) {
      return bind(Ref(PyObject_GetItem(hooked_table, name)), self,
                  reinterpret_cast<PyObject*>(Py_TYPE(self)));
    }
  }
  return PyObject_CallFunctionObjArgs(hooked_fallback, self, name, nullptr);
}

// A slot wrapper, unlike a function, goes straight into tp_getattro of the class that it is set on
// and of its subclasses, so other callers pay for one pointer comparison and no Python call.
PyObject* attribute_hook(PyObject*, PyObject* args) {
  PyTypeObject *type, *subclass = nullptr;
  PyObject *table, *fallback;
  if (!PyArg_ParseTuple(args, "O!O!O|O!:attribute_hook", &PyType_Type, &type, &PyDict_Type, &table,
                        &fallback, &PyType_Type, &subclass)) {
    return nullptr;
  }
  if (hooked_type &&
      (type != hooked_type || table != hooked_table || fallback != hooked_fallback)) {
    return PyErr_Format(PyExc_RuntimeError, "the attribute hook already serves '%s'",
                        hooked_type->tp_name);
  }
  Ref generic(
      PyObject_GetAttrString(reinterpret_cast<PyObject*>(&PyBaseObject_Type), "__getattribute__"));
  if (!generic) return nullptr;
  Ref hook(PyDescr_NewWrapper(type, reinterpret_cast<PyWrapperDescrObject*>(generic.get())->d_base,
                              reinterpret_cast<void*>(hooked_getattro)));
  if (hook && !hooked_type) {
    hooked_subclass = reinterpret_cast<PyTypeObject*>(Py_XNewRef(subclass));
    hooked_table = Py_NewRef(table);
    hooked_fallback = Py_NewRef(fallback);
    hooked_type = reinterpret_cast<PyTypeObject*>(Py_NewRef(type));
  }
  return hook.release();
}

PyMethodDef functions[] = {
    {"attribute_hook", attribute_hook, METH_VARARGS,
     "attribute_hook(cls, table, fallback, subclass=..., /)\n--\n\n"
     "A __getattribute__ for cls. Ported code gets table[name], or else fallback(self, name). "
     "Instances of other subclasses than the given one always go to the fallback."},
    {"always_native", always_native, METH_O,
     "always_native(globals, /)\n--\n\n"
     "Promise that the code with these globals is never ported, so that no verdict is looked up."},
    {"judge_callers", judge_callers, METH_VARARGS,
     "judge_callers(verdicts, judge, /)\n--\n\n"
     "Let code without the ported builtins be ported too. The bool in verdicts under its __file__, "
     "or else its __name__, says whether it is. Where there is none, judge() does."},
    {nullptr, nullptr, 0, nullptr},
};

}  // namespace

int bind_caller(PyObject* module) {
  if (!ported_builtins && !(ported_builtins = PyDict_New())) return -1;
  Ref type(PyType_FromSpec(&switch_spec));
  if (!type || PyModule_AddObjectRef(module, "Switch", type.get()) < 0 ||
      PyModule_AddObjectRef(module, "ported_builtins", ported_builtins) < 0) {
    return -1;
  }
  return PyModule_AddFunctions(module, functions);
}

}  // namespace tensorcompat
