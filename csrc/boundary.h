// The boundary between the C API, where errors are return values, and code that throws them.
#pragma once

#include <Python.h>

#include <new>

#include "ref.h"
#include "shapes/error.h"

namespace tensorcompat {

// Thrown when a Python exception is already set.
struct PythonError {};

inline Ref checked(Ref result) {
  if (!result) throw PythonError();
  return result;
}

inline Ref checked(PyObject* owned) { return checked(Ref(owned)); }

// Sets the Python exception that stands for `error`, in the name of `function`.
void set_error(const char* function, const shapes::Error& error);

// Runs `body`, which returns a Ref, as the C API entry point `function`. There is no catch-all,
// because CPython may end a daemon thread by unwinding it.
template <class Body>
PyObject* entry_point(const char* function, Body body) {
  try {
    return body().release();
  } catch (const PythonError&) {
  } catch (const shapes::Error& error) {
    set_error(function, error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
  return nullptr;
}

}  // namespace tensorcompat
