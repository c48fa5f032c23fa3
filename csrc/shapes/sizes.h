// Arithmetic on sizes, which may be unknown and must never wrap, and on axes.
#pragma once

#include <bitset>
#include <cstdint>

#include "shapes/error.h"
#include "shapes/tensor.h"

namespace tensorcompat::shapes {

inline int64_t add(int64_t a, int64_t b) {
  if (a == kUnknown || b == kUnknown) return kUnknown;
  if (a > INT64_MAX - b) fail(Fault::kOverflow, "the size ", a, " + ", b, " is past int64");
  return a + b;
}

// For sizes that are known. The first test spares the usual ones a division.
inline bool product_overflows(int64_t a, int64_t b) {
  return (a | b) > INT32_MAX && b != 0 && a > INT64_MAX / b;
}

inline int64_t multiply(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  if (a == kUnknown || b == kUnknown) return kUnknown;
  if (product_overflows(a, b)) fail(Fault::kOverflow, "the size ", a, " * ", b, " is past int64");
  return a * b;
}

// The number of elements in a shape, as far as it is known.
struct Count {
  int64_t known = 1;  // The product of the known sizes.
  int unknowns = 0;

  int64_t total() const { return unknowns && known ? kUnknown : known; }
};

inline Count count(const Dims& shape) {
  Count result;
  bool overflow = false;
  for (int64_t size : shape) {
    if (size == kUnknown) {
      ++result.unknowns;
    } else if (product_overflows(result.known, size)) {
      overflow = true;
    } else {
      result.known *= size;
    }
  }
  // A 0 that comes later still makes the shape empty.
  if (overflow && result.known) {
    fail(Fault::kOverflow, "the number of elements in ", shape, " is past int64");
  }
  return result;
}

inline bool can_equal(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }

// The better known of two sizes that must be equal.
inline int64_t merge(int64_t a, int64_t b) { return a == kUnknown ? b : a; }

[[noreturn]] inline void refuse_axis(int64_t axis, const Dims& shape, int rank) {
  fail(Fault::kIndex, "axis ", axis, " is out of range for shape ", shape, "; it must be from ",
       -rank, " to ", rank - 1);
}

// An axis of `shape`, or of it with `extra` more axes, counted from the front. As in PyTorch, rank
// 0 takes the axes 0 and -1.
inline int resolve_axis(int64_t axis, const Dims& shape, int extra = 0) {
  const int rank = std::max(shape.size() + extra, 1);
  if (axis < -rank || axis >= rank) refuse_axis(axis, shape, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

using AxisSet = std::bitset<kMaxRank>;

// Resolves one of `axes`, and adds it to those that are taken.
inline int take_axis(int64_t given, const Dims& axes, const Dims& shape, AxisSet& taken) {
  const int axis = resolve_axis(given, shape);
  if (taken[axis]) fail(Fault::kValue, axes, " repeats axis ", axis, " of shape ", shape);
  taken[axis] = true;
  return axis;
}

inline AxisSet resolve_axes(const Dims& axes, const Dims& shape) {
  AxisSet taken;
  for (int64_t axis : axes) take_axis(axis, axes, shape, taken);
  return taken;
}

// The size at axis -distance, or 1 where the rank is too low to have it.
inline int64_t from_end(const Dims& shape, int distance) {
  return distance <= shape.size() ? shape[shape.size() - distance] : 1;
}

inline Dims with_axis(const Dims& shape, int axis, int64_t size) {
  Dims result(shape.begin(), shape.begin() + axis);
  result.push_back(size);
  result.append(shape.begin() + axis, shape.end());
  return result;
}

}  // namespace tensorcompat::shapes
