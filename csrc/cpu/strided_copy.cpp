// Copying between strided buffers. Paddle's own copy divides for every element and dimension.
#include <cstdlib>
#include <string_view>

#include "cpu/strided.h"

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

bool read_sizes(PyObject* list, Py_ssize_t scale, Py_ssize_t* sizes) {
  for (Py_ssize_t dim = 0; dim < PyList_GET_SIZE(list); ++dim) {
    sizes[dim] = PyLong_AsSsize_t(PyList_GET_ITEM(list, dim));
    if (sizes[dim] == -1 && PyErr_Occurred()) return false;
    sizes[dim] *= scale;
  }
  return true;
}

PyObject* memory_at(PyObject*, PyObject* args) {
  static constexpr std::pair<std::string_view, int> formats[] = {
      {"f", 4}, {"q", 8}, {"d", 8}, {"i", 4}, {"B", 1},  {"?", 1},  {"b", 1},
      {"h", 2}, {"H", 2}, {"e", 2}, {"c", 1}, {"Zf", 8}, {"Zd", 16}};
  Py_ssize_t address, shape[kMaxRank], strides[kMaxRank];
  PyObject *sizes, *steps;
  const char* name;
  if (!PyArg_ParseTuple(args, "nO!O!s:memory_at", &address, &PyList_Type, &sizes, &PyList_Type,
                        &steps, &name)) {
    return nullptr;
  }
  const auto format = std::find_if(std::begin(formats), std::end(formats),
                                   [&](const auto& known) { return known.first == name; });
  const Py_ssize_t rank = PyList_GET_SIZE(sizes);
  if (format == std::end(formats) || rank > kMaxRank || rank != PyList_GET_SIZE(steps)) {
    return misfit();
  }
  if (!read_sizes(sizes, 1, shape) || !read_sizes(steps, format->second, strides)) return nullptr;
  Py_buffer view{};
  view.buf = reinterpret_cast<void*>(address);
  view.len = view.itemsize = format->second;
  for (Py_ssize_t dim = 0; dim < rank; ++dim) view.len *= shape[dim];
  view.ndim = static_cast<int>(rank);
  view.format = const_cast<char*>(format->first.data());
  view.shape = shape;
  view.strides = strides;
  return PyMemoryView_FromBuffer(&view);  // which copies the shape and the strides
}

PyMethodDef methods[] = {
    {"copy_strided", copy_strided, METH_VARARGS,
     "copy_strided(target, source, /)\n--\n\nCopy a buffer into another, broadcasting it."},
    {"memory_at", memory_at, METH_VARARGS,
     "memory_at(address, shape, strides, format, /)\n--\n\n"
     "A view of memory that the caller keeps alive. Strides count elements."},
    {}};

}  // namespace
}  // namespace strided

int bind_strided_copy(PyObject* module) { return PyModule_AddFunctions(module, strided::methods); }

}  // namespace tensorcompat
