// The values that shape rules work on. Nothing in this directory knows of Python.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <string>

#include "shapes/dim.h"
#include "shapes/dtype.h"

namespace tensorcompat::shapes {

inline constexpr int64_t kUnknown = -1;
inline constexpr int kMaxRank = 64;

[[noreturn]] void refuse_rank();

// Up to kMaxRank values, one for each axis. The usual ranks need no allocation.
template <class T>
class PerAxis {
 public:
  PerAxis() {}
  PerAxis(std::initializer_list<T> values) : PerAxis(values.begin(), values.end()) {}
  PerAxis(const T* first, const T* last) : PerAxis() { append(first, last); }
  PerAxis(const PerAxis& other) : PerAxis(other.begin(), other.end()) {}
  PerAxis(PerAxis&& other) noexcept { take(other); }
  PerAxis& operator=(PerAxis other) noexcept {
    clear();
    take(other);
    return *this;
  }
  ~PerAxis() { clear(); }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](int axis) { return data_[axis]; }
  const T& operator[](int axis) const { return data_[axis]; }

  void push_back(T value) {
    if (size_ >= kInline) make_room(size_ + 1);
    new (data_ + size_++) T(std::move(value));
  }
  void append(const T* first, const T* last) {
    const int size = size_ + static_cast<int>(last - first);
    if (size > kInline) make_room(size);
    for (T* place = data_ + size_; first != last;) new (place++) T(*first++);
    size_ = size;
  }

  bool operator==(const PerAxis& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  static constexpr int kInline = 6;

  T* inline_data() { return reinterpret_cast<T*>(inline_); }

  // Values move as bytes, here and in take: an integer or a Dim never refers to its own place.
  void make_room(int size) {
    if (size > kMaxRank) refuse_rank();
    if (data_ != inline_data()) return;
    data_ =
        static_cast<T*>(std::memcpy(operator new(kMaxRank * sizeof(T)), inline_, sizeof inline_));
  }
  void take(PerAxis& other) {
    size_ = std::exchange(other.size_, 0);
    if (other.data_ != other.inline_data()) {
      data_ = std::exchange(other.data_, other.inline_data());
      return;
    }
    data_ = inline_data();
    for (int i = 0; i < size_; ++i) {
      std::memcpy(static_cast<void*>(data_ + i), other.data_ + i, sizeof(T));
    }
  }
  void clear() {
    std::destroy_n(data_, size_);
    if (data_ != inline_data()) operator delete(data_);
  }

  T* data_ = inline_data();
  int size_ = 0;
  alignas(T) unsigned char inline_[kInline * sizeof(T)];
};

using Shape = PerAxis<Dim>;
using Axes = PerAxis<int64_t>;

// "[2, 3]"
std::string to_string(const Shape& shape);
std::string to_string(const Axes& axes);

struct MetaTensor {
  DType dtype = DType::kFloat32;
  Shape shape;

  int rank() const { return shape.size(); }
  bool operator==(const MetaTensor& other) const {
    return dtype == other.dtype && shape == other.shape;
  }
};

}  // namespace tensorcompat::shapes
