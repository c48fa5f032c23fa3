#include "data_type.h"

#include "boundary.h"
#include "lock.h"

namespace tensorcompat {
namespace {

using shapes::DType;

PyObject* data_type_class = nullptr;
PyObject* members[shapes::kDTypeCount];

// A program spells its dtypes with a few long-lived objects, so they are remembered by address.
// Each entry owns its object, which keeps the address from being reused.
struct Spelling {
  PyObject* object;
  DType dtype;
};
constexpr size_t kSpellingCount = 251;  // A prime spreads aligned addresses.
Spelling spellings[kSpellingCount];

DType dtype_of(PyObject* member) {
  for (size_t i = 0; i < shapes::kDTypeCount; ++i) {
    if (members[i] == member) return static_cast<DType>(i);
  }
  shapes::fail(shapes::Fault::kType, "the dtype is not one of DataType's members");
}

}  // namespace

bool load_data_types() {
  Ref module(PyImport_ImportModule("tensorcompat._data_type"));
  data_type_class = module ? PyObject_GetAttrString(module.get(), "DataType") : nullptr;
  if (!data_type_class) return false;
  for (size_t i = 0; i < shapes::kDTypeCount; ++i) {
    members[i] = PyObject_CallFunction(data_type_class, "s", shapes::kDTypeNames[i]);
    if (!members[i]) return false;
  }
  return true;
}

DType read_dtype(PyObject* value) {
  if (Py_IS_TYPE(value, Py_TYPE(members[0]))) return dtype_of(value);
  Spelling& spelling = spellings[reinterpret_cast<uintptr_t>(value) % kSpellingCount];
  ObjectLock lock(members[0]);  // Any one object can stand for the table.
  if (spelling.object == value) return spelling.dtype;
  const DType dtype = dtype_of(checked(PyObject_CallOneArg(data_type_class, value)).get());
  Ref evicted(std::exchange(spelling, {Py_NewRef(value), dtype}).object);
  return dtype;
}

Ref to_python(DType dtype) { return Ref::borrow(members[static_cast<size_t>(dtype)]); }

}  // namespace tensorcompat
