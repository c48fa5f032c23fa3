// Makes Python functions from a table that has one row for each.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "boundary.h"
#include "parameters.h"

namespace tensorcompat {

struct Function {
  const char* name;
  std::string_view signature;  // "x, axis=0". It gives the parameters, and what help() shows.
  const char* summary;
  Ref (*run)(const Arguments&);  // It applies the defaults itself.
};

// Adds a function to the module, as one of tensorcompat.meta. False on error.
bool add_meta_function(PyObject* module, PyMethodDef* definition);

// One row as a function. Its signature is taken apart at compile time, to keep calls short.
template <const auto& table, size_t index>
class TableRow {
 public:
  static bool add_to(PyObject* module) {
    static const std::string doc =
        std::string(kRow.name) + "(" + kRow.signature.data() + ")\n--\n\n" + kRow.summary;
    static PyMethodDef definition = fast_method(kRow.name, call, doc.c_str());
    return add_meta_function(module, &definition);
  }

 private:
  static constexpr const Function& kRow = table[index];

  // The signature, with each name ended like a C string.
  static constexpr auto kNames = [] {
    std::array<char, table[index].signature.size() + 1> names{};
    for (size_t i = 0; i + 1 < names.size(); ++i) {
      const char letter = table[index].signature[i];
      names[i] = letter == ',' || letter == '=' ? '\0' : letter;
    }
    return names;
  }();

  static constexpr Parameters kParameters = [] {
    constexpr std::string_view signature = table[index].signature;
    Parameters parameters{table[index].name, {}, 0};
    for (size_t i = 0, count = 0; i < signature.size(); ++i) {
      if (i > 0 && signature[i - 1] != ' ') continue;
      parameters.names[count++] = kNames.data() + i;
      parameters.required += signature.find(',', i) <= signature.find('=');
    }
    return parameters;
  }();

  static PyObject* call(PyObject*, PyObject* const* args, Py_ssize_t count, PyObject* kwnames) {
    return entry_point(kRow.name, [&] { return kRow.run(kParameters.bind(args, count, kwnames)); });
  }
};

template <const auto& table, size_t... index>
bool add_rows(PyObject* module, std::index_sequence<index...>) {
  return (TableRow<table, index>::add_to(module) && ...);
}

// False on error.
template <const auto& table>
bool add_table(PyObject* module) {
  return add_rows<table>(module, std::make_index_sequence<std::size(table)>());
}

}  // namespace tensorcompat
