// Operations that pick elements of a tensor, or write to those picked.
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

// Whether a bound of a slice counts from the end.
bool is_negative(const Dim& bound, const Dim& size) {
  if (bound == size || always_at_least(bound, 0)) return false;
  if (always_less(bound, 0)) return true;
  fail(Fault::kValue, "the bound ", bound, " is negative for some sizes and not for others, so it ",
       "may count from either end; narrow takes a start and a length");
}

// As in Python, bounds past the ends are cut back to them.
Dim slice_length(const Dim& size, const Index& slice) {
  if (always_less(slice.step, 1)) fail(Fault::kValue, "the step must be above 0, not ", slice.step);
  const Dim &start = slice.start, &stop = slice.stop ? *slice.stop : size;
  if (!is_known(size)) {
    if (!slice.stop) return kUnknown;
    const bool same_end = is_negative(start, 0) == is_negative(stop, 0);
    return stop == 0 || (same_end && always_at_least(start, stop)) ? 0 : kUnknown;
  }
  const bool start_is_negative = is_negative(start, size);
  const Dim end = stop == size              ? size
                  : is_negative(stop, size) ? maximum(size + stop, 0)
                                            : minimum(stop, size);
  Dim length = end;
  if (start_is_negative && stop == size) {
    length = minimum(-start, size);
  } else if (start != 0) {
    length = maximum(end - (start_is_negative ? maximum(size + start, 0) : start), 0);
  }
  return slice.step == 1 ? length : ceil_divide(length, slice.step);
}

// For gather and scatter. The index may be longer than `shape` only at `free_axis`.
void check_index_fits(const Shape& index, const Shape& shape, int free_axis) {
  if (std::max(index.size(), 1) != std::max(shape.size(), 1)) {
    fail(Fault::kValue, "the index ", index, " must have the rank of ", shape);
  }
  for (int axis = 0; axis < index.size(); ++axis) {
    if (axis != free_axis && exceeds(index[axis], size_at(shape, axis))) {
      fail(Fault::kValue, "the index ", index, " is longer than ", shape, " at axis ", axis);
    }
  }
}

// PyTorch checks nothing of an index with no elements, which an unknown size may make it.
bool may_be_empty(const MetaTensor& index) {
  const Count counted = count(index.shape);
  return counted.known == 0 || counted.unknowns;
}

void check_index(const MetaTensor& x, const MetaTensor& index, int axis) {
  check_index_type(index.dtype);
  check_index_fits(index.shape, x.shape, axis);
  if (size_at(x.shape, axis) == 0) {
    fail(Fault::kValue, "axis ", axis, " of ", x.shape, " is empty, so no index is in range");
  }
}

}  // namespace

MetaTensor subscript(const MetaTensor& x, const std::vector<Index>& indices) {
  int64_t taken = 0, ellipses = 0;
  for (const Index& index : indices) {
    taken += index.kind == Index::kPosition || index.kind == Index::kSlice;
    ellipses += index.kind == Index::kEllipsis;
  }
  if (taken > x.rank()) fail(Fault::kIndex, taken, " indices are too many for shape ", x.shape);
  if (ellipses > 1) fail(Fault::kIndex, "an index may have only one ellipsis");
  Shape shape;
  const Dim* size = x.shape.begin();
  for (const Index& index : indices) {
    if (index.kind == Index::kNewAxis) {
      shape.push_back(1);
    } else if (index.kind == Index::kEllipsis) {
      shape.append(size, size + (x.rank() - taken));
      size += x.rank() - taken;
    } else if (index.kind == Index::kSlice) {
      shape.push_back(slice_length(*size++, index));
    } else {
      const Dim& position = index.start;
      if (is_known(*size) && (always_at_least(position, *size) || always_less(*size, -position))) {
        fail(Fault::kIndex, "index ", position, " is out of range for axis ",
             size - x.shape.begin(), " of shape ", x.shape);
      }
      ++size;
    }
  }
  shape.append(size, x.shape.end());
  return {x.dtype, std::move(shape)};
}

MetaTensor narrow(const MetaTensor& x, int64_t axis, const Dim& start, const Dim& length) {
  const int at = resolve_real_axis(axis, x.shape);
  const Dim& size = x.shape[at];
  const bool overruns = always_less(start, 0)
                            ? is_below(size, -start) || always_less(-start, length)
                            : is_below(size, start + length);
  if (always_less(length, 0) || overruns) {
    fail(Fault::kValue, "axis ", at, " of ", x.shape, " has no ", length, " entries from ", start);
  }
  return {x.dtype, splice(x.shape, at, at + 1, {length})};
}

MetaTensor index_select(const MetaTensor& x, const MetaTensor& index, int64_t axis) {
  const int at = resolve_axis(axis, x.shape);
  const auto refuse = [&](const char* cause) {
    fail(Fault::kValue, "cannot select from axis ", at, " of ", x.shape, " with an index of shape ",
         index.shape, ": ", cause);
  };
  check_index_type(index.dtype);
  if (index.rank() > 1) refuse("the index must have rank 0 or 1");
  const Dim& picked = from_end(index.shape, 1);
  MetaTensor result = x;
  if (x.rank() == 0) {
    if (!can_equal(picked, 1)) refuse("rank 0 takes exactly one index");
  } else if (x.shape[at] == 0) {
    if (!can_equal(picked, 0)) refuse("the axis is empty");
  } else {
    result.shape[at] = picked;
  }
  return result;
}

MetaTensor gather(const MetaTensor& x, const MetaTensor& index, int64_t axis) {
  const int at = resolve_axis(axis, x.shape);
  if (!may_be_empty(index)) check_index(x, index, at);
  return {x.dtype, index.shape};
}

MetaTensor scatter(const MetaTensor& x, const MetaTensor& index, const OptionalTensor& source,
                   int64_t axis) {
  const int at = resolve_axis(axis, x.shape);
  if (source) same_type(x, *source);
  if (!may_be_empty(index)) {
    check_index(x, index, at);
    if (source) check_index_fits(index.shape, source->shape, -1);
  }
  return x;
}

MetaTensor embedding(const MetaTensor& index, const MetaTensor& weight,
                     const std::optional<Dim>& padding_index) {
  check_index_type(index.dtype);
  if (weight.rank() != 2) fail(Fault::kValue, "the weight must have rank 2, not ", weight.shape);
  const Dim& rows = weight.shape[0];
  if (rows == 0 && !may_be_empty(index)) {
    fail(Fault::kValue, "the weight ", weight.shape, " has no rows for the index ", index.shape);
  }
  if (padding_index && *padding_index != 0 &&
      (is_below(rows, *padding_index + 1) || is_below(rows, -*padding_index))) {
    fail(Fault::kIndex, "padding_idx ", *padding_index, " is out of range for the weight ",
         weight.shape);
  }
  return {weight.dtype, splice(index.shape, index.rank(), index.rank(), {weight.shape[1]})};
}

}  // namespace tensorcompat::shapes
