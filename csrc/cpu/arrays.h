// Contiguous arrays that Python lends through the buffer protocol.
#pragma once

#include <pybind11/pybind11.h>

#include <cstdint>
#include <vector>

namespace tensorcompat::cpu {

using Index = pybind11::ssize_t;
using Indices = std::vector<Index>;

inline void require(bool holds, const char* message) {
  if (!holds) throw pybind11::value_error(message);
}

class Array {
 public:
  explicit Array(const pybind11::buffer& source, bool writable = false)
      : info_(source.request(writable)) {
    require(PyBuffer_IsContiguous(info_.view(), 'C'), "an array is not contiguous");
  }

  Index rank() const { return info_.ndim; }
  Index size() const { return info_.size; }
  const Indices& shape() const { return info_.shape; }

  template <class T>
  bool holds() const {
    return info_.item_type_is_equivalent_to<T>();
  }
  template <class T>
  T* data() const {
    require(holds<T>(), "an array has another dtype than was expected");
    return static_cast<T*>(info_.ptr);
  }

 private:
  pybind11::buffer_info info_;
};

// Calls `loop` with a zero of the array's type.
template <class Loop>
void for_floats(const Array& array, Loop loop) {
  array.holds<float>() ? loop(float{}) : loop(double{});
}

// Also for integers, which are unsigned so that overflow is defined.
template <class Loop>
void for_numbers(const Array& array, Loop loop) {
  array.holds<uint64_t>() ? loop(uint64_t{}) : for_floats(array, loop);
}

}  // namespace tensorcompat::cpu
