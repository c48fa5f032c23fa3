// The values that shape rules work on. Nothing in this directory knows of Python.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>

#include "shapes/dtype.h"

namespace tensorcompat::shapes {

inline constexpr int64_t kUnknown = -1;
inline constexpr int kMaxRank = 64;

// Up to kMaxRank integers: a shape, or a list of axes. The usual ranks need no allocation.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<int64_t> values) : Dims(values.begin(), values.end()) {}
  Dims(const int64_t* first, const int64_t* last) { append(first, last); }
  Dims(const Dims& other) : size_(other.size_), inline_(other.inline_) {
    if (other.spilled_) spilled_ = std::make_unique<Spilled>(*other.spilled_);
  }
  Dims(Dims&&) noexcept = default;
  Dims& operator=(const Dims& other) { return *this = Dims(other); }
  Dims& operator=(Dims&&) noexcept = default;

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* begin() { return spilled_ ? spilled_->data() : inline_.data(); }
  const int64_t* begin() const { return spilled_ ? spilled_->data() : inline_.data(); }
  const int64_t* end() const { return begin() + size_; }
  int64_t& operator[](int axis) { return begin()[axis]; }
  int64_t operator[](int axis) const { return begin()[axis]; }

  void push_back(int64_t value) {
    if (size_ >= kInline) make_room();
    begin()[size_++] = value;
  }
  void append(const int64_t* first, const int64_t* last) {
    while (first != last) push_back(*first++);
  }

  bool operator==(const Dims& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  static constexpr int kInline = 6;
  using Spilled = std::array<int64_t, kMaxRank>;

  void make_room();

  int size_ = 0;
  std::array<int64_t, kInline> inline_{};
  std::unique_ptr<Spilled> spilled_;
};

// "[2, 3]"
std::string to_string(const Dims& dims);

struct MetaTensor {
  DType dtype = DType::kFloat32;
  Dims shape;

  int rank() const { return shape.size(); }
  bool operator==(const MetaTensor& other) const {
    return dtype == other.dtype && shape == other.shape;
  }
};

}  // namespace tensorcompat::shapes
