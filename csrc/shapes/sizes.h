// Arithmetic on the sizes in a shape, where -1 is unknown, and on axes.
#pragma once

#include <bitset>
#include <cstdint>

#include "shapes/error.h"
#include "shapes/tensor.h"

namespace tensorcompat::shapes {

inline bool is_known(const Dim& size) { return size.value() != kUnknown; }

inline Dim multiply(const Dim& a, const Dim& b) {
  if (a == 0 || b == 0) return 0;
  return is_known(a) && is_known(b) ? a * b : kUnknown;
}

// Whether the size is below `least` whatever it turns out to be.
inline bool is_below(const Dim& size, const Dim& least) {
  return is_known(size) && always_less(size, least);
}

// Whether `size` is above `most` whatever they turn out to be.
inline bool exceeds(const Dim& size, const Dim& most) {
  return is_known(size) && is_below(most, size);
}

inline bool never_divides(const Dim& divisor, const Dim& size) {
  if (!is_known(size)) return false;
  const Dim remainder = size % divisor;
  return remainder != 0 && never_equal(remainder, 0);
}

// The factors of the number of elements in a shape.
struct Count {
  int64_t known = 1;  // The product of the integers.
  int unknowns = 0;
  bool has_names = false;
};

// Like PyTorch, refuses a number past int64.
inline Count count(const Shape& shape) {
  Count result;
  bool overflow = false;
  for (const Dim& size : shape) {
    const int64_t value = size.value();
    if (value < 0) {
      result.has_names |= size.is_symbolic();
      result.unknowns += !size.is_symbolic();
    } else if ((result.known | value) > INT32_MAX && value && result.known > INT64_MAX / value) {
      overflow = true;
    } else {
      result.known *= value;
    }
  }
  // A 0 that comes later still makes the shape empty.
  if (overflow && result.known) {
    fail(Fault::kOverflow, "the number of elements in ", shape, " is past int64");
  }
  return result;
}

// The product of the sizes that are not unknown.
inline Dim known_product(const Shape& shape, const Count& counted) {
  if (!counted.has_names) return counted.known;
  Dim product = 1;
  for (const Dim& size : shape) {
    if (size.is_symbolic()) product = product * size;
  }
  return product * counted.known;
}

// The number of elements, which may be unknown.
inline Dim numel(const Shape& shape) {
  const Count counted = count(shape);
  return counted.unknowns && counted.known ? kUnknown : known_product(shape, counted);
}

// For sizes that must agree. Names agree as expressions, or where one is the other cut by a slice.
inline bool can_equal(const Dim& a, const Dim& b) {
  return a == b || !is_known(a) || !is_known(b) || can_settle(a, b) || can_settle(b, a);
}

// The better known of two sizes that must be equal.
inline const Dim& merge(const Dim& a, const Dim& b) {
  return !is_known(a) || (a.is_symbolic() && is_known(b) && can_settle(a, b)) ? b : a;
}

// Whether they can agree. If so, `size` becomes the better known of the two.
inline bool unify(Dim& size, const Dim& other) {
  if (!can_equal(size, other)) return false;
  size = merge(size, other);
  return true;
}

[[noreturn]] inline void refuse_axis(int64_t axis, const Shape& shape, int rank) {
  fail(Fault::kIndex, "axis ", axis, " is out of range for shape ", shape, "; it must be from ",
       -rank, " to ", rank - 1);
}

// An axis of `shape`, or of it with `extra` more axes, counted from the front. As in PyTorch, rank
// 0 takes the axes 0 and -1.
inline int resolve_axis(int64_t axis, const Shape& shape, int extra = 0) {
  const int rank = std::max(shape.size() + extra, 1);
  if (axis < -rank || axis >= rank) refuse_axis(axis, shape, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// The same, for an operation that has no meaning at rank 0.
inline int resolve_real_axis(int64_t axis, const Shape& shape) {
  if (shape.empty()) fail(Fault::kIndex, "the shape [] has no axis ", axis);
  return resolve_axis(axis, shape);
}

using AxisSet = std::bitset<kMaxRank>;

// Resolves one of `axes`, and adds it to those that are taken.
inline int take_axis(int64_t given, const Axes& axes, const Shape& shape, AxisSet& taken) {
  const int axis = resolve_axis(given, shape);
  if (taken[axis]) fail(Fault::kValue, axes, " repeats axis ", axis, " of shape ", shape);
  taken[axis] = true;
  return axis;
}

inline AxisSet resolve_axes(const Axes& axes, const Shape& shape) {
  AxisSet taken;
  for (int64_t axis : axes) take_axis(axis, axes, shape, taken);
  return taken;
}

inline const Dim kOne = 1;

// The size at axis -distance, or 1 where the rank is too low to have it.
inline const Dim& from_end(const Shape& shape, int distance) {
  return distance <= shape.size() ? shape[shape.size() - distance] : kOne;
}

// The size at a resolved axis, which is 1 at rank 0.
inline const Dim& size_at(const Shape& shape, int axis) {
  return shape.empty() ? kOne : shape[axis];
}

// The shape with `sizes` in place of the axes from `start` to before `stop`.
inline Shape splice(const Shape& shape, int start, int stop, const Shape& sizes) {
  Shape result(shape.begin(), shape.begin() + start);
  result.append(sizes.begin(), sizes.end());
  result.append(shape.begin() + stop, shape.end());
  return result;
}

}  // namespace tensorcompat::shapes
