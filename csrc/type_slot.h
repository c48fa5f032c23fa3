// An entry of a PyType_Spec, without the cast that a function pointer needs.
#pragma once

#include <Python.h>

namespace tensorcompat {

template <class T>
PyType_Slot slot(int id, T* pointer) {
  return {id, reinterpret_cast<void*>(pointer)};
}

}  // namespace tensorcompat
