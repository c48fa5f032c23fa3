// Walking over strided buffers, for the loops that copy and index them.
#pragma once

#include <Python.h>

#include <algorithm>
#include <cstring>

namespace tensorcompat {

int bind_strided_copy(PyObject* module);
int bind_indexed_copy(PyObject* module);

namespace strided {

constexpr int kMaxRank = 16;
constexpr int kMaxOperands = kMaxRank + 2;

// An object's buffer, held until the end of the scope.
struct Array : Py_buffer {
  Array() : Py_buffer{} {}
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { PyBuffer_Release(this); }

  bool open(PyObject* object, bool writable) {
    if (PyObject_GetBuffer(object, this, writable ? PyBUF_RECORDS : PyBUF_RECORDS_RO) < 0) {
      return false;
    }
    if (ndim > kMaxRank) PyErr_SetString(PyExc_ValueError, "the buffer has too many dimensions");
    return ndim <= kMaxRank;
  }
};

// Elements are moved as bytes, since a buffer need not be aligned.
template <int Size>
struct Bytes {
  char bytes[Size];
};

template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <class T>
void store(char* to, T value) {
  std::memcpy(to, &value, sizeof(T));
}

// What `choose` returns for an element of this size, or null.
template <class Choose>
auto by_size(Py_ssize_t size, Choose choose) {
  return size == 1    ? choose(Bytes<1>{})
         : size == 2  ? choose(Bytes<2>{})
         : size == 4  ? choose(Bytes<4>{})
         : size == 8  ? choose(Bytes<8>{})
         : size == 16 ? choose(Bytes<16>{})
                      : nullptr;
}

struct Axis {
  Py_ssize_t size;
  Py_ssize_t steps[kMaxOperands];  // in bytes, for each operand
};

// Nested loops over several operands at once, the outermost first.
struct Loop {
  int rank = 0, operands = 0;
  Axis axes[kMaxRank];
  char* starts[kMaxOperands];

  explicit Loop(const Array& shaped) : rank(shaped.ndim) {
    for (int dim = 0; dim < rank; ++dim) axes[dim].size = shaped.shape[dim];
  }

  // Adds an operand whose last dimension lies before axis `end`. False if it does not broadcast.
  bool add(const Array& array, int end) {
    const int first = end - array.ndim;
    if (first < 0 || end > rank) return false;
    for (int dim = 0; dim < rank; ++dim) {
      const bool moves = dim >= first && dim < end && array.shape[dim - first] != 1;
      if (moves && array.shape[dim - first] != axes[dim].size) return false;
      axes[dim].steps[operands] = moves ? array.strides[dim - first] : 0;
    }
    starts[operands++] = static_cast<char*>(array.buf);
    return true;
  }

  bool is_empty() const {
    return std::any_of(axes, axes + rank, [](const Axis& axis) { return axis.size == 0; });
  }

  // Joins the axes that every operand crosses at an even pace. At least one is left.
  void merge() {
    int kept = 0;
    for (int dim = 0; dim < rank; ++dim) {
      Axis axis = axes[dim];
      if (axis.size == 1) continue;
      bool joins = kept > 0;
      for (int at = 0; joins && at < operands; ++at) {
        joins = axes[kept - 1].steps[at] == axis.steps[at] * axis.size;
      }
      if (joins) axis.size *= axes[--kept].size;
      axes[kept++] = axis;
    }
    if (!kept) axes[kept++] = Axis{1, {}};
    rank = kept;
  }

  // Calls `inner` with the operands' addresses for each step of the first `outer` axes, until it
  // returns false. The loop must not be empty.
  template <class Inner>
  bool run(int outer, Inner inner) const {
    Py_ssize_t counts[kMaxRank] = {};
    char* at[kMaxOperands];
    std::copy_n(starts, operands, at);
    while (inner(at)) {
      int dim = outer - 1;
      for (; dim >= 0 && ++counts[dim] == axes[dim].size; --dim) {
        counts[dim] = 0;
        for (int k = 0; k < operands; ++k) at[k] -= axes[dim].steps[k] * (axes[dim].size - 1);
      }
      if (dim < 0) return true;
      for (int k = 0; k < operands; ++k) at[k] += axes[dim].steps[k];
    }
    return false;
  }
};

inline PyObject* misfit() {
  PyErr_SetString(PyExc_ValueError, "the buffers' shapes or element types do not fit together");
  return nullptr;
}

}  // namespace strided
}  // namespace tensorcompat
