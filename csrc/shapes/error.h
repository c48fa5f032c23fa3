// How a rule refuses its input.
#pragma once

#include <string>

#include "shapes/tensor.h"

namespace tensorcompat::shapes {

enum class Fault { kValue, kIndex, kOverflow, kType, kZeroDivision };

// The message gives the cause. Whoever reports it adds the name of the operation.
struct Error {
  Fault fault;
  std::string message;
};

inline void describe(std::string& text, const char* part) { text += part; }
inline void describe(std::string& text, int64_t part) { text += std::to_string(part); }
inline void describe(std::string& text, const Dim& part) { text += to_string(part); }
inline void describe(std::string& text, const Shape& part) { text += to_string(part); }
inline void describe(std::string& text, const Axes& part) { text += to_string(part); }
inline void describe(std::string& text, DType part) { text += name_of(part); }

// Throws an Error whose message is the parts, joined.
template <class... Parts>
[[noreturn]] void fail(Fault fault, const Parts&... parts) {
  std::string message;
  (describe(message, parts), ...);
  throw Error{fault, std::move(message)};
}

}  // namespace tensorcompat::shapes
