#include "boundary.h"

namespace tensorcompat {
namespace {

PyObject* exception_class(shapes::Fault fault) {
  switch (fault) {
    case shapes::Fault::kIndex:
      return PyExc_IndexError;
    case shapes::Fault::kOverflow:
      return PyExc_OverflowError;
    case shapes::Fault::kType:
      return PyExc_TypeError;
    case shapes::Fault::kZeroDivision:
      return PyExc_ZeroDivisionError;
    default:
      return PyExc_ValueError;
  }
}

}  // namespace

void set_error(const char* function, const shapes::Error& error) {
  PyErr_Format(exception_class(error.fault), "%s(): %s", function, error.message.c_str());
}

}  // namespace tensorcompat
