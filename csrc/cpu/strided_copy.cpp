// Copying and slicing strided buffers. Paddle's own copy divides for every element and dimension.
#include <climits>
#include <cstdlib>

#include "cpu/strided.h"
#include "ref.h"

namespace tensorcompat {
namespace strided {
namespace {

template <class T>
void copy_row(char* to, const char* from, Py_ssize_t count, Py_ssize_t to_step,
              Py_ssize_t from_step) {
  constexpr Py_ssize_t size = sizeof(T);
  if (to_step == size && from_step == size) {
    std::memmove(to, from, count * size);
  } else if (to_step == size && from_step == 0) {
    const T value = load<T>(from);
    for (Py_ssize_t i = 0; i < count; ++i) store(to + i * size, value);
  } else {
    for (Py_ssize_t i = 0; i < count; ++i) store(to + i * to_step, load<T>(from + i * from_step));
  }
}

// A transposition goes by tiles, so that both sides stay in the cache.
template <class T>
void copy_plane(char* to, const char* from, const Axis& rows, const Axis& row) {
  constexpr Py_ssize_t tile = 32;
  const bool transposes = rows.steps[1] && std::abs(rows.steps[1]) < std::abs(row.steps[1]);
  const Py_ssize_t width = transposes ? tile : row.size;
  for (Py_ssize_t top = 0; top < rows.size; top += tile) {
    for (Py_ssize_t left = 0; left < row.size; left += width) {
      for (Py_ssize_t i = top; i < std::min(top + tile, rows.size); ++i) {
        copy_row<T>(to + i * rows.steps[0] + left * row.steps[0],
                    from + i * rows.steps[1] + left * row.steps[1],
                    std::min(width, row.size - left), row.steps[0], row.steps[1]);
      }
    }
  }
}

PyObject* copy_strided(PyObject*, PyObject* args) {
  PyObject *to, *from;
  Array target, source;
  if (!PyArg_UnpackTuple(args, "copy_strided", 2, 2, &to, &from) || !target.open(to, true) ||
      !source.open(from, false)) {
    return nullptr;
  }
  Loop loop(target);
  const auto copy = by_size(target.itemsize, [](auto item) { return &copy_plane<decltype(item)>; });
  if (!copy || target.itemsize != source.itemsize || !loop.add(target, loop.rank) ||
      !loop.add(source, loop.rank)) {
    return misfit();
  }
  if (loop.is_empty()) Py_RETURN_NONE;
  std::sort(loop.axes, loop.axes + loop.rank,
            [](const Axis& a, const Axis& b) { return a.steps[0] > b.steps[0]; });
  loop.merge();
  Axis row = loop.axes[loop.rank - 1], rows{1, {}};
  if (loop.rank > 1) {
    Axis* next = loop.axes + loop.rank - 2;
    if (std::abs(row.steps[1]) > source.itemsize) {  // pair it with the source's own inner axis
      for (Axis* axis = loop.axes; axis < next; ++axis) {
        if (axis->steps[1] && std::abs(axis->steps[1]) < std::abs(next->steps[1])) {
          std::swap(*axis, *next);
        }
      }
    }
    rows = *next;
  }
  loop.run(std::max(loop.rank - 2, 0), [&](char** at) {
    copy(at[0], at[1], rows, row);
    return true;
  });
  Py_RETURN_NONE;
}

bool read_sizes(PyObject* list, Py_ssize_t* sizes) {
  for (Py_ssize_t dim = 0; dim < PyList_GET_SIZE(list); ++dim) {
    sizes[dim] = PyLong_AsSsize_t(PyList_GET_ITEM(list, dim));
    if (sizes[dim] == -1 && PyErr_Occurred()) return false;
  }
  return true;
}

Ref list_of(const Py_ssize_t* sizes, Py_ssize_t count) {
  Ref list(PyList_New(count));
  for (Py_ssize_t at = 0; list && at < count; ++at) {
    PyObject* size = PyLong_FromSsize_t(sizes[at]);
    if (!size) return Ref();
    PyList_SET_ITEM(list.get(), at, size);
  }
  return list;
}

// Reads an exact int that Paddle's own indexing could hold. None leaves `value` as it is.
bool read_small(PyObject* item, Py_ssize_t& value) {
  if (item == Py_None) return true;
  int overflow = 1;
  if (PyLong_CheckExact(item)) value = PyLong_AsLongAndOverflow(item, &overflow);
  return !overflow && -INT_MAX < value && value < INT_MAX;
}

PyObject* slice_layout(PyObject*, PyObject* args) {
  PyObject *size_list, *step_list, *key;
  if (!PyArg_ParseTuple(args, "O!O!O:slice_layout", &PyList_Type, &size_list, &PyList_Type,
                        &step_list, &key)) {
    return nullptr;
  }
  const bool several = PyTuple_CheckExact(key);
  PyObject** items = several ? PySequence_Fast_ITEMS(key) : &key;
  const Py_ssize_t count = several ? PyTuple_GET_SIZE(key) : 1, rank = PyList_GET_SIZE(size_list);
  const auto ellipses = std::count(items, items + count, Py_Ellipsis);
  const auto used = count - ellipses - std::count(items, items + count, Py_None);
  if (rank + count > kMaxRank || rank != PyList_GET_SIZE(step_list) || ellipses > 1 ||
      used > rank) {
    Py_RETURN_NONE;
  }
  Py_ssize_t sizes[kMaxRank], steps[kMaxRank], shape[kMaxRank], strides[kMaxRank];
  if (!read_sizes(size_list, sizes) || !read_sizes(step_list, steps)) return nullptr;
  Py_ssize_t dim = 0, kept = 0, first = 0;
  const auto keep = [&](Py_ssize_t size, Py_ssize_t stride) {
    shape[kept] = size;
    strides[kept++] = stride;
  };
  const auto keep_until = [&](Py_ssize_t end) {
    for (; dim < end; ++dim) keep(sizes[dim], steps[dim]);
  };
  for (Py_ssize_t at = 0; at < count; ++at) {
    PyObject* item = items[at];
    Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX, step = 1;
    if (item == Py_None) {
      keep(1, dim < rank ? sizes[dim] * steps[dim] : 1);
    } else if (item == Py_Ellipsis) {
      keep_until(dim + rank - used);
    } else if (PySlice_Check(item)) {
      const auto* slice = reinterpret_cast<PySliceObject*>(item);
      if (!read_small(slice->start, start) || !read_small(slice->stop, stop) ||
          !read_small(slice->step, step) || step < 1) {
        Py_RETURN_NONE;
      }
      const Py_ssize_t size = PySlice_AdjustIndices(sizes[dim], &start, &stop, step);
      keep(size, size > 1 ? steps[dim] * step : steps[dim]);
      first += start * steps[dim++];
    } else {
      if (!read_small(item, start) || start < -sizes[dim] || start >= sizes[dim]) Py_RETURN_NONE;
      first += (start < 0 ? start + sizes[dim] : start) * steps[dim];
      ++dim;
    }
  }
  keep_until(rank);
  if (std::count(shape, shape + kept, 0)) Py_RETURN_NONE;
  const Ref new_shape = list_of(shape, kept);
  const Ref new_strides = new_shape ? list_of(strides, kept) : Ref();
  return new_strides ? Py_BuildValue("OOn", new_shape.get(), new_strides.get(), first) : nullptr;
}

PyMethodDef methods[] = {
    {"copy_strided", copy_strided, METH_VARARGS,
     "copy_strided(target, source, /)\n--\n\nCopy a buffer into another, broadcasting it."},
    {"slice_layout", slice_layout, METH_VARARGS,
     "slice_layout(shape, strides, key, /)\n--\n\n"
     "The shape, strides and first element of x[key], for a key of ints, slices, None and an\n"
     "ellipsis. None for any other key, a wrong one, or a view with no elements."},
    {}};

}  // namespace
}  // namespace strided

int bind_strided_copy(PyObject* module) { return PyModule_AddFunctions(module, strided::methods); }

}  // namespace tensorcompat
