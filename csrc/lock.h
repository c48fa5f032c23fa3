// Per-object locking for free-threaded CPython. With the GIL it compiles to nothing.
#pragma once

#include <Python.h>

namespace tensorcompat {

// Locks an object for a scope. Like the GIL, the lock may be dropped while Python code runs, so
// whatever was read from the object before a call into Python must be read again after it.
class ObjectLock {
 public:
  ObjectLock(const ObjectLock&) = delete;
  ObjectLock& operator=(const ObjectLock&) = delete;

#ifdef Py_GIL_DISABLED
  explicit ObjectLock(PyObject* object) { PyCriticalSection_Begin(&section_, object); }
  ~ObjectLock() { PyCriticalSection_End(&section_); }

 private:
  PyCriticalSection section_;
#else
  explicit ObjectLock(PyObject*) {}
#endif
};

}  // namespace tensorcompat
