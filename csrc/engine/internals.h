// All that the engine takes from CPython's private API, on the versions where it has been tried.
// A newer version, or a build with TENSORCOMPAT_PUBLIC_API, gets the public way of each.
#pragma once

#include <Python.h>

#if PY_VERSION_HEX < 0x030F0000 && !defined(TENSORCOMPAT_PUBLIC_API)
#define TENSORCOMPAT_FRAME_HOOK
#if PY_VERSION_HEX >= 0x030B0000 && !defined(Py_GIL_DISABLED)
#define TENSORCOMPAT_TYPE_CACHE
#endif
#endif

namespace tensorcompat::engine {

// torch.compile and Paddle's to_static take over every new Python frame, through the interpreter's
// frame-evaluation hook. They should not get the planner's: neither can compile it.
#ifdef TENSORCOMPAT_FRAME_HOOK

inline _PyFrameEvalFunction frame_hook() {
  _PyFrameEvalFunction hook = _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get());
  return hook == _PyEval_EvalFrameDefault ? nullptr : hook;
}

// Sets the hook aside for a scope. Other threads' frames then run uncompiled, which is harmless.
class Untraced {
 public:
  Untraced() : hook_(frame_hook()) {
    if (hook_) install(_PyEval_EvalFrameDefault);
  }
  Untraced(const Untraced&) = delete;
  Untraced& operator=(const Untraced&) = delete;
  ~Untraced() {
    if (hook_ && !frame_hook()) install(hook_);
  }

 private:
  static void install(_PyFrameEvalFunction hook) {
    _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), hook);
  }
  _PyFrameEvalFunction hook_;
};

#else

// The public API cannot see the hook.
inline bool frame_hook() { return false; }

struct Untraced {
  Untraced() {}
};

#endif

// A guard's last verdict on a type saves it a walk through the type's bases and attributes.
#ifdef TENSORCOMPAT_TYPE_CACHE

// Whether instances get this attribute from a compiled getter.
inline bool has_getter(PyTypeObject* type, PyObject* name) {
  PyObject* descriptor = _PyType_Lookup(type, name);
  return descriptor && Py_IS_TYPE(descriptor, &PyGetSetDescr_Type);
}

// No two types have the same version tag, and a type that changes loses its own.
struct KnownType {
  bool is(PyTypeObject* other) const { return other == type && other->tp_version_tag == tag; }
  void set(PyTypeObject* other, bool holds) {
    if (other->tp_version_tag) *this = {other, other->tp_version_tag, holds};
  }

  PyTypeObject* type = nullptr;  // only compared, so it may be gone
  unsigned int tag = 0;
  bool verdict = false;
};

#else

inline bool has_getter(PyTypeObject*, PyObject*) { return false; }

struct KnownType {
  bool is(PyTypeObject*) const { return false; }
  void set(PyTypeObject*, bool) {}

  bool verdict = false;
};

#endif

}  // namespace tensorcompat::engine
