#include "dim_type.h"

#include "boundary.h"
#include "dim_pickle.h"
#include "dims.h"
#include "integer.h"
#include "parameters.h"
#include "type_slot.h"

namespace tensorcompat {
namespace {

using shapes::Dim;
using shapes::fail;
using shapes::Fault;

constexpr char kName[] = "Dim";
constexpr Py_ssize_t kMaxNameLength = 256;
PyTypeObject* dim_type = nullptr;

struct Instance {
  PyObject header;
  Dim value;
};

PyObject* create(PyTypeObject*, PyObject* args, PyObject* kwargs) {
  static constexpr Parameters parameters{kName, {"name"}, 1};
  return entry_point(kName, [&] {
    PyObject* name = parameters.bind(args, kwargs)[0];
    if (is_dim(name)) return Ref::borrow(name);
    return to_python(PyTuple_Check(name) ? read_stored_dim(name) : read_name(name));
  });
}

void dealloc(PyObject* self) {
  reinterpret_cast<Instance*>(self)->value.~Dim();
  PyObject_Free(self);
  Py_DECREF(dim_type);
}

// Runs `operation` on two Dims or integers, and leaves any other operand to its own class.
template <class Operation>
PyObject* on_sizes(PyObject* left, PyObject* right, Operation operation) {
  if (!(is_dim(left) || is_integer(left)) || !(is_dim(right) || is_integer(right))) {
    Py_RETURN_NOTIMPLEMENTED;
  }
  const auto read = [](PyObject* value) {
    return PyBool_Check(value) ? Dim(value == Py_True) : read_dim(value, "an operand");
  };
  return entry_point(kName, [&] { return operation(read(left), read(right)); });
}

template <Dim (*operation)(const Dim&, const Dim&)>
PyObject* arithmetic(PyObject* left, PyObject* right) {
  return on_sizes(left, right,
                  [](const Dim& a, const Dim& b) { return to_python(operation(a, b)); });
}

PyObject* divide_with_remainder(PyObject* left, PyObject* right) {
  return on_sizes(left, right, [](const Dim& a, const Dim& b) {
    return checked(PyTuple_Pack(2, to_python(a / b).get(), to_python(a % b).get()));
  });
}

PyObject* power(PyObject* base, PyObject* exponent, PyObject* modulus) {
  if (modulus != Py_None || is_dim(exponent)) Py_RETURN_NOTIMPLEMENTED;
  return on_sizes(base, exponent, [](const Dim& a, const Dim& b) {
    if (b.value() < 0) fail(Fault::kValue, "the exponent of ", a, " must be at least 0, not ", b);
    Dim product = 1;
    // The limit on an expression ends this early.
    for (int64_t i = 0; i < b.value(); ++i) product = product * a;
    return to_python(product);
  });
}

PyObject* negate(PyObject* self) {
  return entry_point(kName, [&] { return to_python(-dim_of(self)); });
}

PyObject* identity(PyObject* self) { return Py_NewRef(self); }

// A context variable. Its value, if any, is asked what the expressions alone do not settle.
PyObject* size_judge = nullptr;

// Empty if there is no judge, or if it returns None.
std::optional<bool> judged(const Dim& a, const char* relation, const Dim& b) {
  PyObject* found = nullptr;
  if (PyContextVar_Get(size_judge, nullptr, &found) < 0) throw PythonError();
  const Ref judge(found);
  if (!judge) return std::nullopt;
  const Ref verdict = checked(
      PyObject_CallFunction(judge.get(), "OsO", to_python(a).get(), relation, to_python(b).get()));
  return verdict.get() == Py_None ? std::nullopt : std::optional(verdict.get() == Py_True);
}

bool has_judge() {
  PyObject* found = nullptr;
  return PyContextVar_Get(size_judge, nullptr, &found) == 0 && Ref(found);
}

Ref answer(std::optional<bool> known, const Dim& a, const char* relation, const Dim& b) {
  if (!known) known = judged(a, relation, b);
  if (!known) {
    PyErr_Format(PyExc_ValueError,
                 "cannot tell whether %s %s %s holds at every size; use .subs() to give the names "
                 "values",
                 to_string(a).c_str(), relation, to_string(b).c_str());
    throw PythonError();
  }
  return Ref(PyBool_FromLong(*known));
}

PyObject* compare(PyObject* self, PyObject* other, int op) {
  if (op == Py_EQ || op == Py_NE) {
    if (!is_dim(other) && !is_integer(other)) Py_RETURN_NOTIMPLEMENTED;
    const bool is_same = is_dim(other) && dim_of(self) == dim_of(other);
    if (is_same || !has_judge()) return PyBool_FromLong(is_same == (op == Py_EQ));
    return on_sizes(self, other, [op](const Dim& a, const Dim& b) {
      const bool is_equal = !never_equal(a, b) && judged(a, "==", b) == true;
      return Ref(PyBool_FromLong(is_equal == (op == Py_EQ)));
    });
  }
  return on_sizes(self, other, [op](const Dim& a, const Dim& b) {
    switch (op) {
      case Py_LT:
        return answer(decide_at_least(b, a + 1), a, "<", b);
      case Py_LE:
        return answer(decide_at_least(b, a), a, "<=", b);
      case Py_GT:
        return answer(decide_at_least(a - 1, b), a, ">", b);
      default:
        return answer(decide_at_least(a, b), a, ">=", b);
    }
  });
}

int is_true(PyObject* self) {
  const Ref truth(entry_point(kName, [&] {
    const Dim& dim = dim_of(self);
    const bool is_nonzero =
        never_equal(dim, 0) || decide_at_least(dim, 1) == true || decide_at_least(-1, dim) == true;
    return answer(is_nonzero ? std::optional(true) : std::nullopt, dim, "!=", 0);
  }));
  return truth ? truth.get() == Py_True : -1;
}

Py_hash_t hash(PyObject* self) {
  return static_cast<Py_hash_t>(hash_of(dim_of(self)) & PY_SSIZE_T_MAX);
}

PyObject* repr(PyObject* self) {
  return entry_point(kName,
                     [&] { return Ref(PyUnicode_FromString(to_string(dim_of(self)).c_str())); });
}

PyObject* subs(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* kwnames) {
  return entry_point("subs", [&] {
    if (count) fail(Fault::kType, "the values are given by keyword, as in subs(B=4)");
    shapes::Bindings bindings;
    for (Py_ssize_t i = 0; kwnames && i < PyTuple_GET_SIZE(kwnames); ++i) {
      const std::string name = to_string(read_name(PyTuple_GET_ITEM(kwnames, i)));
      const Dim value = read_dim(args[i], name.c_str());
      // The normal form has already relied on this.
      if (always_less(value, 1)) fail(Fault::kValue, name.c_str(), " is at least 1, not ", value);
      bindings.emplace_back(name, value);
    }
    return to_python(substitute(dim_of(self), bindings));
  });
}

PyObject* reduce(PyObject* self, PyObject*) {
  return entry_point(
      kName, [&] { return Ref(Py_BuildValue("O(O)", dim_type, stored_form(dim_of(self)).get())); });
}

PyMethodDef methods[] = {
    fast_method("subs", subs,
                "subs($self, /, **values)\n--\n\n"
                "This size with those names replaced by integers or Dims."),
    {"__reduce__", reduce, METH_NOARGS, "__reduce__($self, /)\n--\n\n"},
    {nullptr, nullptr, 0, nullptr},
};

constexpr char kDoc[] =
    "Dim(name)\n--\n\n"
    "A size that is known only by name, and is at least 1.\n\n"
    "Arithmetic with integers and Dims gives a Dim, or an int where the result is constant.";

}  // namespace

bool add_dim(PyObject* module) {
  PyType_Slot slots[] = {
      {Py_tp_doc, const_cast<char*>(kDoc)},
      {Py_tp_methods, methods},
      slot(Py_tp_new, create),
      slot(Py_tp_dealloc, dealloc),
      slot(Py_tp_repr, repr),
      slot(Py_tp_hash, hash),
      slot(Py_tp_richcompare, compare),
      slot(Py_nb_add, &arithmetic<(shapes::operator+)>),
      slot(Py_nb_subtract, &arithmetic<(shapes::operator-)>),
      slot(Py_nb_multiply, &arithmetic<(shapes::operator*)>),
      slot(Py_nb_floor_divide, &arithmetic<(shapes::operator/)>),
      slot(Py_nb_remainder, &arithmetic<(shapes::operator%)>),
      slot(Py_nb_divmod, divide_with_remainder),
      slot(Py_nb_power, power),
      slot(Py_nb_negative, negate),
      slot(Py_nb_positive, identity),
      slot(Py_nb_bool, is_true),
      {0, nullptr},
  };
  PyType_Spec spec = {"tensorcompat.Dim", sizeof(Instance), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
  size_judge = PyContextVar_New("size_judge", nullptr);
  if (!size_judge || PyModule_AddObjectRef(module, "size_judge", size_judge) < 0) return false;
  dim_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  return dim_type && PyModule_AddType(module, dim_type) == 0;
}

bool is_dim(PyObject* object) { return Py_IS_TYPE(object, dim_type); }

const Dim& dim_of(PyObject* object) { return reinterpret_cast<Instance*>(object)->value; }

Dim read_name(PyObject* name) {
  if (!PyUnicode_Check(name)) {
    fail(Fault::kType, "a name must be a str, not '", Py_TYPE(name)->tp_name, "'");
  }
  // "B*L" or "3" as one more name would print like what it is not.
  if (PyUnicode_GetLength(name) > kMaxNameLength || PyUnicode_IsIdentifier(name) != 1) {
    PyErr_Format(PyExc_ValueError,
                 "the name of a size must be an identifier of at most %zd characters, not %.60R; "
                 "an expression is made by arithmetic, as in Dim('L') + 1",
                 kMaxNameLength, name);
    throw PythonError();
  }
  const char* text = PyUnicode_AsUTF8(name);
  if (!text) throw PythonError();
  return Dim::named(text);
}

Ref to_python(const Dim& dim) {
  if (!dim.is_symbolic()) return checked(PyLong_FromLongLong(dim.value()));
  Ref self = checked(PyObject_New(PyObject, dim_type));
  new (&reinterpret_cast<Instance*>(self.get())->value) Dim(dim);
  return self;
}

}  // namespace tensorcompat
