// Reading and writing a strided buffer at checked indices, touching only the elements named.
#include <cmath>
#include <complex>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "cpu/strided.h"

namespace tensorcompat {
namespace strided {
namespace {

// The loop's operands are the values, the table, and then the indices.
constexpr int kValues = 0, kTable = 1, kIndices = 2;

// The dimensions of the table that have an index.
struct Indexed {
  int first, count;
  const Py_ssize_t *lengths, *steps;
  bool from_end;

  // Adds the offset of an index into the k-th of them, or raises.
  bool advance(char*& address, int k, const char* stored) const {
    const auto given = load<std::int64_t>(stored);
    const auto index = given < 0 && from_end ? given + lengths[k] : given;
    if (index < 0 || index >= lengths[k]) {
      PyErr_Format(PyExc_IndexError, "index %lld is out of bounds for dimension %d with size %zd",
                   static_cast<long long>(given), first + k, lengths[k]);
      return false;
    }
    address += index * steps[k];
    return true;
  }
};

template <class To, class From>
To same_bits(From value) {
  return load<To>(reinterpret_cast<const char*>(&value));
}

// The two 16-bit floats, which are computed as floats and rounded to the nearest even.
struct BFloat16 {
  std::uint16_t bits;
  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto wide = same_bits<std::uint32_t>(value);
    bits = std::isnan(value) ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  operator float() const { return same_bits<float>(std::uint32_t{bits} << 16); }
};

struct Float16 {
  std::uint16_t bits;
  Float16() = default;
  explicit Float16(float value) {
    const float size = std::fabs(value);
    const auto wide = same_bits<std::uint32_t>(size) - (112u << 23);  // with our exponent's bias
    bits = std::isnan(size)  ? 0x7e00u
           : size >= 65520   ? 0x7c00u
           : size < 0x1p-14f ? static_cast<unsigned>(std::nearbyint(size * 0x1p24f))
                             : (wide + 0xfff + (wide >> 13 & 1)) >> 13;
    bits |= std::signbit(value) << 15;
  }
  operator float() const {
    const std::uint32_t wide = (bits & 0x7fffu) << 13;
    const float size = (bits & 0x7c00) == 0x7c00 ? same_bits<float>(wide | 0x7f800000)
                                                 : same_bits<float>(wide) * 0x1p112f;
    return bits >> 15 ? -size : size;
  }
};

enum class Action { kRead, kWrite, kSum, kProduct, kMax, kMin };

template <class T, Action action>
void apply(char* table, char* value) {
  if constexpr (action == Action::kRead) {
    store(value, load<T>(table));
  } else if constexpr (action == Action::kWrite) {
    store(table, load<T>(value));
  } else if constexpr (action == Action::kSum || action == Action::kProduct) {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    const Wrapping a = load<T>(table), b = load<T>(value);
    store(table, static_cast<T>(action == Action::kSum ? a + b : a * b));
  } else {
    const T a = load<T>(table), b = load<T>(value);
    const T best = action == Action::kMax ? std::max(a, b) : std::min(a, b);  // keeps a's NaN
    store(table, b != b ? b : best);
  }
}

template <class T, Action action>
bool move_row(char** at, const Axis& row, const Indexed& dims) {
  constexpr Py_ssize_t size = sizeof(T);
  const Indexed indexed = dims;  // copies, which no store can be thought to change
  const Py_ssize_t count = row.size, value_step = row.steps[kValues], step = row.steps[kTable];
  const Py_ssize_t* index_steps = row.steps + kIndices;
  char *table = at[kTable], *values = at[kValues];
  if (std::all_of(index_steps, index_steps + indexed.count, [](auto moves) { return !moves; })) {
    for (int k = 0; k < indexed.count; ++k) {
      if (!indexed.advance(table, k, at[kIndices + k])) return false;
    }
    if (step == size && value_step == size) {
      for (Py_ssize_t i = 0; i < count; ++i) apply<T, action>(table + i * size, values + i * size);
      return true;
    }
    for (Py_ssize_t i = 0; i < count; ++i) {
      apply<T, action>(table + i * step, values + i * value_step);
    }
    return true;
  }
  for (Py_ssize_t i = 0; i < count; ++i) {
    char* address = table + i * step;
    for (int k = 0; k < indexed.count; ++k) {
      if (!indexed.advance(address, k, at[kIndices + k] + i * index_steps[k])) return false;
    }
    apply<T, action>(address, values + i * value_step);
  }
  return true;
}

using MoveRow = bool (*)(char**, const Axis&, const Indexed&);

template <class T>
MoveRow reduction(std::string_view name) {
  if (name == "sum") return move_row<T, Action::kSum>;
  if (name == "prod") return move_row<T, Action::kProduct>;
  if constexpr (std::is_convertible_v<T, float>) {
    if (name == "amax") return move_row<T, Action::kMax>;
    if (name == "amin") return move_row<T, Action::kMin>;
  }
  return nullptr;
}

MoveRow mover(std::string_view name, std::string_view format, Py_ssize_t size) {
  if (name == "read") {
    return by_size(size, [](auto item) { return &move_row<decltype(item), Action::kRead>; });
  }
  if (name == "write") {
    return by_size(size, [](auto item) { return &move_row<decltype(item), Action::kWrite>; });
  }
  if (format == "f") return reduction<float>(name);
  if (format == "d") return reduction<double>(name);
  if (format == "e") return reduction<Float16>(name);
  if (format == "H") return reduction<BFloat16>(name);
  if (format == "q" || format == "l") return reduction<std::int64_t>(name);
  if (format == "i") return reduction<std::int32_t>(name);
  if (format == "h") return reduction<std::int16_t>(name);
  if (format == "b") return reduction<std::int8_t>(name);
  if (format == "B") return reduction<std::uint8_t>(name);
  if (format == "Zf") return reduction<std::complex<float>>(name);
  if (format == "Zd") return reduction<std::complex<double>>(name);
  if (format != "?") return nullptr;
  return reduction<std::uint8_t>(name == "sum" ? "amax" : name);
}

bool all_in_range(const Array& index, int k, const Indexed& indexed) {
  Loop loop(index);
  loop.add(index, loop.rank);
  for (int dim = 0; dim < loop.rank; ++dim) {
    if (!loop.axes[dim].steps[0]) loop.axes[dim].size = 1;
  }
  loop.merge();
  const Axis& row = loop.axes[loop.rank - 1];
  return loop.run(loop.rank - 1, [&](char** at) {
    for (Py_ssize_t i = 0; i < row.size; ++i) {
      char* unused = at[0];
      if (!indexed.advance(unused, k, at[0] + i * row.steps[0])) return false;
    }
    return true;
  });
}

// The table moves with the values outside the indexed dimensions, and may be larger there.
bool add_table(Loop& loop, const Array& table, const Indexed& indexed) {
  const int after = table.ndim - indexed.first - indexed.count;
  if (loop.rank < indexed.first + after) return false;
  for (int dim = 0; dim < loop.rank; ++dim) {
    const bool moves = dim < indexed.first || dim >= loop.rank - after;
    const int own = dim < indexed.first ? dim : dim + table.ndim - loop.rank;
    if (moves && loop.axes[dim].size > table.shape[own]) return false;
    loop.axes[dim].steps[kTable] = moves ? table.strides[own] : 0;
  }
  loop.starts[loop.operands++] = static_cast<char*>(table.buf);
  return true;
}

PyObject* copy_indexed(PyObject*, PyObject* args) {
  PyObject *table_object, *index_objects, *values_object;
  const char* action;
  int dim, end, from_end;
  if (!PyArg_ParseTuple(args, "sOiO!iOp:copy_indexed", &action, &table_object, &dim, &PyTuple_Type,
                        &index_objects, &end, &values_object, &from_end)) {
    return nullptr;
  }
  const bool reads = std::string_view(action) == "read";
  Array table, values, indices[kMaxRank];
  if (!table.open(table_object, !reads) || !values.open(values_object, reads)) return nullptr;
  const Py_ssize_t count = PyTuple_GET_SIZE(index_objects);
  const MoveRow move = mover(action, table.format, table.itemsize);
  if (!move || table.itemsize != values.itemsize || dim < 0 || dim + count > table.ndim) {
    return misfit();
  }
  const Indexed indexed{dim, static_cast<int>(count), table.shape + dim, table.strides + dim,
                        from_end != 0};
  Loop loop(values);
  if (!loop.add(values, loop.rank) || !add_table(loop, table, indexed)) return misfit();
  for (int k = 0; k < count; ++k) {
    if (!indices[k].open(PyTuple_GET_ITEM(index_objects, k), false)) return nullptr;
    if (indices[k].itemsize != 8 || !loop.add(indices[k], end)) return misfit();
  }
  if (std::any_of(indices, indices + count, [](const Array& index) { return !index.len; })) {
    Py_RETURN_NONE;
  }
  // Checked first, so that a bad index leaves the table as it was.
  for (int k = 0; k < count && (!reads || loop.is_empty()); ++k) {
    if (!all_in_range(indices[k], k, indexed)) return nullptr;
  }
  if (loop.is_empty()) Py_RETURN_NONE;
  loop.merge();
  const Axis& row = loop.axes[loop.rank - 1];
  if (!loop.run(loop.rank - 1, [&](char** at) { return move(at, row, indexed); })) return nullptr;
  Py_RETURN_NONE;
}

PyMethodDef methods[] = {
    {"copy_indexed", copy_indexed, METH_VARARGS,
     "copy_indexed(action, table, dim, indices, end, values, from_end, /)\n--\n\n"
     "Read values from a table, write them, or reduce them into it by sum, prod, amax or amin.\n\n"
     "The int64 indices are for the table's dimensions from `dim` on, and broadcast with the\n"
     "values' dimensions before `end`. With `from_end` they may be negative."},
    {}};

}  // namespace
}  // namespace strided

int bind_indexed_copy(PyObject* module) { return PyModule_AddFunctions(module, strided::methods); }

}  // namespace tensorcompat
