#include "size.h"

#include <cstdint>

#include "integer.h"
#include "lock.h"

namespace tensorcompat {
namespace {

PyTypeObject* size_type = nullptr;

bool is_list_or_tuple(PyObject* object) { return PyList_Check(object) || PyTuple_Check(object); }

// A private copy, which an item's __index__ cannot change under us.
Ref snapshot(PyObject* list) { return Ref(PyList_GetSlice(list, 0, PY_SSIZE_T_MAX)); }

bool is_plain_int(PyObject* item) { return PyLong_CheckExact(item); }

template <bool (*holds)(PyObject*)>
bool all_items(PyObject* list) {
  ObjectLock lock(list);
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list); ++i) {
    if (!holds(PyList_GET_ITEM(list, i))) return false;
  }
  return true;
}

// Makes every item of a private list a plain int. An error passes through.
Ref as_integers(Ref list, const char* what) {
  if (!list) return {};
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list.get()); ++i) {
    if (is_plain_int(PyList_GET_ITEM(list.get(), i))) continue;
    Ref item = Ref::borrow(PyList_GET_ITEM(list.get(), i));
    Ref integer = to_integer(item.get(), what, i);
    if (!integer || PyList_SetItem(list.get(), i, integer.release()) < 0) return {};
  }
  return list;
}

Ref list_of(PyObject* const* items, Py_ssize_t count) {
  Ref list(PyList_New(count));
  for (Py_ssize_t i = 0; list && i < count; ++i) {
    PyList_SET_ITEM(list.get(), i, Py_NewRef(items[i]));
  }
  return list;
}

// A private plain list of the items of an iterable.
Ref list_of(PyObject* iterable) {
  if (PyList_CheckExact(iterable) || is_plain_size(iterable)) return snapshot(iterable);
  if (!PyTuple_CheckExact(iterable)) return Ref(PySequence_List(iterable));
  return list_of(&PyTuple_GET_ITEM(iterable, 0), PyTuple_GET_SIZE(iterable));
}

// The constructor's arguments as a plain list of ints.
Ref read_arguments(PyObject* const* args, Py_ssize_t count, bool has_keywords) {
  if (has_keywords) {
    PyErr_SetString(PyExc_TypeError, "Size() takes no keyword arguments");
    return {};
  }
  const int packed = count == 1 ? is_collection(args[0]) : 0;
  if (packed < 0) return {};
  return as_integers(packed ? list_of(args[0]) : list_of(args, count), "Size()");
}

// Size(...) itself. Subclasses go through __new__ and __init__.
PyObject* construct(PyObject*, PyObject* const* args, size_t nargsf, PyObject* kwnames) {
  const bool has_keywords = kwnames && PyTuple_GET_SIZE(kwnames) > 0;
  return into_size(read_arguments(args, PyVectorcall_NARGS(nargsf), has_keywords)).release();
}

int init(PyObject* self, PyObject* args, PyObject* kwargs) {
  const bool has_keywords = kwargs && PyDict_Size(kwargs) > 0;
  Ref items = read_arguments(&PyTuple_GET_ITEM(args, 0), PyTuple_GET_SIZE(args), has_keywords);
  return items ? PyList_SetSlice(self, 0, PY_SSIZE_T_MAX, items.get()) : -1;
}

void dealloc(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  // Only a plain list is recycled, and guarded against overflowing the stack when deeply nested.
  if (type == size_type) Py_SET_TYPE(self, &PyList_Type);
  PyList_Type.tp_dealloc(self);
  Py_DECREF(type);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return PyList_Type.tp_traverse(self, visit, arg);
}

PyObject* repr(PyObject* self) {
  Ref items(PyList_Type.tp_repr(self));
  return items ? PyUnicode_FromFormat("%s(%U)", Py_TYPE(self)->tp_name, items.get()) : nullptr;
}

// An index or a slice bound that is a small int, counted from the end if it is negative.
bool read_position(PyObject* self, PyObject* key, Py_ssize_t* position) {
  if (!read_small_int(key, position)) return false;
  if (*position < 0) *position += PyList_GET_SIZE(self);
  return true;
}

Ref slice(PyObject* self, PySliceObject* key) {
  Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX;
  if (key->step == Py_None && (key->start == Py_None || read_position(self, key->start, &start)) &&
      (key->stop == Py_None || read_position(self, key->stop, &stop))) {
    return Ref(PyList_GetSlice(self, start, stop));
  }
  return Ref(PyList_Type.tp_as_mapping->mp_subscript(self, reinterpret_cast<PyObject*>(key)));
}

PyObject* subscript(PyObject* self, PyObject* key) {
  ObjectLock lock(self);
  if (Py_ssize_t i; read_position(self, key, &i) && i >= 0 && i < PyList_GET_SIZE(self)) {
    return Py_NewRef(PyList_GET_ITEM(self, i));
  }
  if (!PySlice_Check(key)) return PyList_Type.tp_as_mapping->mp_subscript(self, key);
  return into_size(slice(self, reinterpret_cast<PySliceObject*>(key))).release();
}

PyObject* repeat(PyObject* self, Py_ssize_t count) {
  return into_size(Ref(PyList_Type.tp_as_sequence->sq_repeat(self, count))).release();
}

PyObject* add(PyObject* left, PyObject* right) {
  if (!is_list_or_tuple(left) || !is_list_or_tuple(right)) Py_RETURN_NOTIMPLEMENTED;
  const bool size_first = PyObject_TypeCheck(left, size_type);
  const binaryfunc join = PyList_Type.tp_as_sequence->sq_concat;
  PyObject* given = size_first ? right : left;
  if (PyList_Check(given) && all_items<is_plain_int>(given)) {
    return into_size(Ref(join(left, right))).release();
  }
  Ref other = list_of(given);
  if (!other) return nullptr;
  const bool integers = all_items<is_integer>(other.get());
  if (integers && !(other = as_integers(std::move(other), "Size"))) return nullptr;
  Ref sum(size_first ? join(left, other.get()) : join(other.get(), right));
  return (integers ? into_size(std::move(sum)) : std::move(sum)).release();
}

// operator.concat, and the last resort of `+`.
PyObject* concat(PyObject* self, PyObject* other) {
  if (is_list_or_tuple(other)) return add(self, other);
  return PyErr_Format(PyExc_TypeError,
                      "can only concatenate a list or tuple (not '%.100s') to Size",
                      Py_TYPE(other)->tp_name);
}

// A quick test, which may say no to items that are equal.
bool is_same_int(PyObject* a, PyObject* b) {
  Py_ssize_t first, second;
  return a == b || (read_small_int(a, &first) && read_small_int(b, &second) && first == second);
}

PyObject* compare(PyObject* self, PyObject* other, int op) {
  if (!PyTuple_Check(other)) return PyList_Type.tp_richcompare(self, other, op);
  ObjectLock lock(self);
  const Py_ssize_t length = PyTuple_GET_SIZE(other);
  const bool equality = op == Py_EQ || op == Py_NE;
  PyObject* if_unequal = op == Py_NE ? Py_True : Py_False;
  if (equality && PyList_GET_SIZE(self) != length) return Py_NewRef(if_unequal);
  for (Py_ssize_t i = 0; i < length && i < PyList_GET_SIZE(self); ++i) {
    PyObject* theirs = PyTuple_GET_ITEM(other, i);
    if (is_same_int(PyList_GET_ITEM(self, i), theirs)) continue;
    Ref ours = Ref::borrow(PyList_GET_ITEM(self, i));
    const int same = PyObject_RichCompareBool(ours.get(), theirs, Py_EQ);
    if (same < 0) return nullptr;
    if (same) continue;
    return equality ? Py_NewRef(if_unequal) : PyObject_RichCompare(ours.get(), theirs, op);
  }
  Py_RETURN_RICHCOMPARE(PyList_GET_SIZE(self), length, op);
}

// The usual case of numel: small ints, and no step that could leave int64.
bool small_product(PyObject* self, int64_t* product) {
  constexpr int64_t kLimit = int64_t{1} << 32;
  ObjectLock lock(self);
  *product = 1;
  for (Py_ssize_t i = 0, factor; i < PyList_GET_SIZE(self); ++i) {
    if (!read_small_int(PyList_GET_ITEM(self, i), &factor)) return false;
    if (*product < -kLimit || *product > kLimit) return false;
    *product *= factor;
  }
  return true;
}

PyObject* numel(PyObject* self, PyObject*) {
  if (int64_t product; small_product(self, &product)) return PyLong_FromLongLong(product);
  Ref factors = as_integers(snapshot(self), "Size.numel()");
  if (!factors) return nullptr;
  Ref product(PyLong_FromLong(1));
  for (Py_ssize_t i = 0; product && i < PyList_GET_SIZE(factors.get()); ++i) {
    product = Ref(PyNumber_Multiply(product.get(), PyList_GET_ITEM(factors.get(), i)));
  }
  return product.release();
}

PyObject* copy(PyObject* self, PyObject*) { return into_size(snapshot(self)).release(); }

PyObject* reduce_ex(PyObject* self, PyObject*) {
  Ref items = snapshot(self);
  if (!items) return nullptr;
  // A plain call is the one form that restricted unpicklers, like torch.load's, can allow.
  if (is_plain_size(self) && all_items<is_plain_int>(items.get())) {
    return Py_BuildValue("O(O)", size_type, items.get());
  }
  // Protocol 2's recipe keeps attributes, slots and cycles, and every protocol can write it.
  return PyObject_CallMethod(reinterpret_cast<PyObject*>(&PyBaseObject_Type), "__reduce_ex__", "Oi",
                             self, 2);
}

PyMethodDef methods[] = {
    {"numel", numel, METH_NOARGS, "numel($self, /)\n--\n\nThe exact product of the items."},
    {"copy", copy, METH_NOARGS, "copy($self, /)\n--\n\nA shallow copy, as a Size."},
    {"__reduce_ex__", reduce_ex, METH_O, "__reduce_ex__($self, protocol, /)\n--\n\n"},
    {nullptr, nullptr, 0, nullptr},
};

constexpr char kDoc[] =
    "Size(*items)\n--\n\n"
    "The shape of a tensor: a list of ints that also compares and concatenates with tuples.\n\n"
    "Takes integers, or one iterable of them.";

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

}  // namespace

bool is_plain_size(PyObject* object) { return Py_IS_TYPE(object, size_type); }

Ref into_size(Ref list) {
  // The two types have one layout, so this is an assignment to __class__, and copies nothing.
  if (list) {
    Py_INCREF(size_type);
    Py_SET_TYPE(list.get(), size_type);
  }
  return list;
}

bool add_size(PyObject* module) {
  if (!load_integer_types()) return false;
  const PySequenceMethods* list = PyList_Type.tp_as_sequence;
  PyType_Slot slots[] = {
      {Py_tp_doc, const_cast<char*>(kDoc)},
      {Py_tp_methods, methods},
      slot(Py_tp_init, init),
      slot(Py_tp_dealloc, dealloc),
      slot(Py_tp_traverse, traverse),
      slot(Py_tp_clear, PyList_Type.tp_clear),
      slot(Py_tp_repr, repr),
      slot(Py_tp_hash, PyObject_HashNotImplemented),
      slot(Py_tp_richcompare, compare),
      slot(Py_mp_subscript, subscript),
      slot(Py_sq_concat, concat),
      slot(Py_sq_repeat, repeat),
      // Only a number slot is asked for `[1] + size`. Without the second, it would take `+=` too.
      slot(Py_nb_add, add),
      slot(Py_nb_inplace_add, list->sq_inplace_concat),
      {0, nullptr},
  };
  PyType_Spec spec = {
      "tensorcompat.Size", sizeof(PyListObject), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE,
      slots};
  PyObject* type = PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(&PyList_Type));
  if (!type) return false;
  size_type = reinterpret_cast<PyTypeObject*>(type);
  size_type->tp_vectorcall = construct;
  return PyModule_AddType(module, size_type) == 0;
}

}  // namespace tensorcompat
