#include "dim_pickle.h"

#include "boundary.h"
#include "dim_type.h"
#include "dims.h"
#include "shapes/expression.h"

namespace tensorcompat {
namespace {

using shapes::Atom;
using shapes::Dim;

Ref stored_factor(const Atom& atom) {
  if (atom.kind == Atom::kName) return checked(PyUnicode_FromString(atom.name.c_str()));
  return checked(Py_BuildValue("sOO", atom.kind == Atom::kQuotient ? "//" : "max",
                               stored_form(atom.left).get(), stored_form(atom.right).get()));
}

Ref stored_term(const shapes::Term& term) {
  std::vector<Ref> items = {to_python(Dim(term.coefficient))};
  for (const shapes::Factor& factor : term.factors) items.push_back(stored_factor(*factor));
  return to_tuple(items);
}

class Reader {
 public:
  Dim size(PyObject* stored) {
    if (PyUnicode_Check(stored)) return read_name(stored);
    if (PyLong_Check(stored)) return read_dim(stored, "a stored Dim");
    Dim sum = 0;
    for (Py_ssize_t i = 0, length = open(stored); i < length; ++i) {
      sum = sum + term(PyTuple_GET_ITEM(stored, i));
    }
    return sum;
  }

 private:
  [[noreturn]] static void refuse() {
    shapes::fail(shapes::Fault::kType, "a name must be a str, and this tuple is no stored Dim");
  }

  // The length of a tuple. A damaged file can share one tuple many times over, hence the count.
  Py_ssize_t open(PyObject* stored) {
    const Py_ssize_t length = PyTuple_Check(stored) ? PyTuple_GET_SIZE(stored) : 0;
    if (length == 0 || (items_left_ -= length) < 0) refuse();
    return length;
  }

  Dim term(PyObject* stored) {
    const Py_ssize_t length = open(stored);
    Dim product = read_dim(PyTuple_GET_ITEM(stored, 0), "a stored coefficient");
    for (Py_ssize_t i = 1; i < length; ++i) product = product * factor(PyTuple_GET_ITEM(stored, i));
    return product;
  }

  Dim factor(PyObject* stored) {
    if (PyUnicode_Check(stored)) return read_name(stored);
    if (open(stored) != 3 || !PyUnicode_Check(PyTuple_GET_ITEM(stored, 0))) refuse();
    PyObject* operation = PyTuple_GET_ITEM(stored, 0);
    const Dim left = size(PyTuple_GET_ITEM(stored, 1)), right = size(PyTuple_GET_ITEM(stored, 2));
    if (PyUnicode_CompareWithASCIIString(operation, "//") == 0) return left / right;
    if (PyUnicode_CompareWithASCIIString(operation, "max") != 0) refuse();
    return maximum(left, right);
  }

  Py_ssize_t items_left_ = 8 * shapes::kMaxWeight;
};

}  // namespace

Ref stored_form(const Dim& dim) {
  if (!dim.is_symbolic()) return to_python(dim);
  const shapes::Term& first = terms_of(dim)[0];
  if (first.factors[0]->kind == Atom::kName && dim == Dim::named(first.factors[0]->name)) {
    return stored_factor(*first.factors[0]);
  }
  std::vector<Ref> terms;
  for (const shapes::Term& term : terms_of(dim)) terms.push_back(stored_term(term));
  if (constant_of(dim) != 0) terms.push_back(stored_term({constant_of(dim), {}}));
  return to_tuple(terms);
}

Dim read_stored_dim(PyObject* stored) { return Reader().size(stored); }

}  // namespace tensorcompat
