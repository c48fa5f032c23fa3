#include "size.h"

#include <algorithm>
#include <cstdint>

#include "integer.h"
#include "lock.h"
#include "size_storage.h"
#include "symbolic.h"
#include "type_slot.h"

namespace tensorcompat {
namespace {

bool is_list_or_tuple(PyObject* object) { return PyList_Check(object) || PyTuple_Check(object); }

// A new Size of the items in a list or tuple, which their __index__ cannot change under us.
// `plain` says whether all are plain ints.
Ref snapshot(PyObject* sequence, bool* plain) {
  const Py_ssize_t length = length_of(sequence);
  Ref size = new_size(length);
  *plain = size && push_items(size, sequence, 0, length);
  return size;
}

// A new Size of the items in a new list. An error passes through.
Ref into_size(const Ref& list) {
  bool plain;
  return list ? snapshot(list.get(), &plain) : Ref();
}

bool is_size_item(PyObject* item) { return is_integer(item) || is_symbolic_size(item); }

// A new Size of the items of an iterable, as plain ints or symbolic sizes. It stops at the first
// that is neither.
Ref convert(PyObject* iterable, const char* function) {
  Ref iterator(PyObject_GetIter(iterable));
  const Py_ssize_t expected = iterator ? PyObject_LengthHint(iterable, 0) : -1;
  Ref size = expected < 0 ? Ref() : new_size(expected);
  if (!size) return {};
  while (Ref item{PyIter_Next(iterator.get())}) {
    // __index__ would fix a torch.SymInt at its present value.
    Ref integer = is_symbolic_size(item.get()) ? item : to_integer(item.get());
    if (integer.get() == Py_None) {
      PyErr_Format(PyExc_TypeError,
                   "%s(): the item at position %zd must be an integer or a Dim, not '%.100s'",
                   function, Py_SIZE(size.get()), Py_TYPE(item.get())->tp_name);
      return {};
    }
    if (!integer || PyList_Append(size.get(), integer.get()) < 0) return {};
    if (PyErr_CheckSignals() < 0) return {};
  }
  return PyErr_Occurred() ? Ref() : size;
}

Ref read_arguments(PyObject* const* args, Py_ssize_t count, bool has_keywords) {
  if (has_keywords) {
    PyErr_SetString(PyExc_TypeError, "Size() takes no keyword arguments");
    return {};
  }
  Ref items;
  bool plain = false;
  if (count == 1 && is_plain_sequence(args[0])) {
    items = snapshot(args[0], &plain);
  } else if (const int packed = count == 1 ? is_collection(args[0]) : 0) {
    return packed < 0 ? Ref() : convert(args[0], "Size");
  } else {
    items = new_size(count);
    plain = items && push_items(items, args, count);
  }
  if (!items || plain) return items;
  return convert(items.get(), "Size");
}

// Size(...) itself. Subclasses go through __new__ and __init__.
PyObject* construct(PyObject*, PyObject* const* args, size_t nargsf, PyObject* kwnames) {
  const bool has_keywords = kwnames && PyTuple_GET_SIZE(kwnames) > 0;
  return read_arguments(args, PyVectorcall_NARGS(nargsf), has_keywords).release();
}

int init(PyObject* self, PyObject* args, PyObject* kwargs) {
  const bool has_keywords = kwargs && PyDict_Size(kwargs) > 0;
  Ref items = read_arguments(&PyTuple_GET_ITEM(args, 0), PyTuple_GET_SIZE(args), has_keywords);
  return items ? PyList_SetSlice(self, 0, PY_SSIZE_T_MAX, items.get()) : -1;
}

// The trashcan keeps a deep nest of Sizes from overflowing the stack.
void dealloc(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  if (recycle_size(self)) {
    Py_DECREF(type);
    return;
  }
  // clang-format off
  Py_TRASHCAN_BEGIN(self, dealloc)
  PyList_Type.tp_dealloc(self);
  Py_DECREF(type);
  Py_TRASHCAN_END
  // clang-format on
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
  Py_ssize_t start = 0, stop = PyList_GET_SIZE(self);
  if (key->step == Py_None && (key->start == Py_None || read_position(self, key->start, &start)) &&
      (key->stop == Py_None || read_position(self, key->stop, &stop)) && start >= 0 &&
      start <= stop && stop <= PyList_GET_SIZE(self)) {
    Ref size = new_size(stop - start);
    if (size) push_items(size, self, start, stop - start);
    return size;
  }
  PyObject* any_key = reinterpret_cast<PyObject*>(key);
  return into_size(Ref(PyList_Type.tp_as_mapping->mp_subscript(self, any_key)));
}

PyObject* subscript(PyObject* self, PyObject* key) {
  ObjectLock lock(self);
  if (Py_ssize_t i; read_position(self, key, &i) && i >= 0 && i < PyList_GET_SIZE(self)) {
    return Py_NewRef(PyList_GET_ITEM(self, i));
  }
  if (!PySlice_Check(key)) return PyList_Type.tp_as_mapping->mp_subscript(self, key);
  return slice(self, reinterpret_cast<PySliceObject*>(key)).release();
}

PyObject* repeat(PyObject* self, Py_ssize_t count) {
  return into_size(Ref(PyList_Type.tp_as_sequence->sq_repeat(self, count))).release();
}

// A new Size of the items in two lists or tuples. `plain` says whether all are plain ints.
Ref join(PyObject* left, PyObject* right, bool* plain) {
  const Py_ssize_t left_length = length_of(left), right_length = length_of(right);
  Ref sum = new_size(left_length + right_length);
  if (!sum) return {};
  *plain = push_items(sum, left, 0, left_length);
  *plain &= push_items(sum, right, 0, right_length);
  return sum;
}

PyObject* add(PyObject* left, PyObject* right) {
  if (!is_list_or_tuple(left) || !is_list_or_tuple(right)) Py_RETURN_NOTIMPLEMENTED;
  bool plain;
  if (Ref sum = join(left, right, &plain); !sum || plain) return sum.release();

  // The Size's own items go on as they are. The other's decide the type of the result.
  const bool size_first = PyObject_TypeCheck(left, size_type);
  Ref other = snapshot(size_first ? right : left, &plain);
  if (!other) return nullptr;
  PyObject** items = PySequence_Fast_ITEMS(other.get());
  const bool integers = std::all_of(items, items + Py_SIZE(other.get()), is_size_item);
  if (integers && !(other = convert(other.get(), "Size"))) return nullptr;
  const binaryfunc concat = PyList_Type.tp_as_sequence->sq_concat;
  Ref sum(size_first ? concat(left, other.get()) : concat(other.get(), right));
  return (integers ? into_size(sum) : std::move(sum)).release();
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

PyObject* copy(PyObject* self, PyObject*) {
  bool plain;
  return snapshot(self, &plain).release();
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
  Ref factors(copy(self, nullptr));
  if (!factors || !(factors = convert(factors.get(), "Size.numel"))) return nullptr;
  Ref product(PyLong_FromLong(1));
  for (Py_ssize_t i = 0; product && i < PyList_GET_SIZE(factors.get()); ++i) {
    product = Ref(PyNumber_Multiply(product.get(), PyList_GET_ITEM(factors.get(), i)));
  }
  return product.release();
}

PyObject* reduce_ex(PyObject* self, PyObject*) {
  bool plain;
  Ref items = snapshot(self, &plain);
  if (!items) return nullptr;
  // A plain call is the one form that restricted unpicklers, like torch.load's, can allow.
  const auto is_kept = [](PyObject* item) {
    return PyLong_CheckExact(item) || is_symbolic_size(item);
  };
  PyObject** first = PySequence_Fast_ITEMS(items.get());
  if (is_plain_size(self) && std::all_of(first, first + Py_SIZE(items.get()), is_kept)) {
    return Py_BuildValue("O(N)", size_type, PySequence_List(items.get()));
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
    "Takes integers and symbolic sizes, or one iterable of them.";

}  // namespace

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
