// PyTorch's type promotion.
#include "shapes/error.h"
#include "shapes/rules.h"

namespace tensorcompat::shapes {
namespace {

bool is_float8(DType dtype) { return within(dtype, DType::kFloat8E4M3FN, DType::kFloat8E5M2); }
bool is_wide_unsigned(DType dtype) { return within(dtype, DType::kUInt16, DType::kUInt64); }

[[noreturn]] void refuse(DType a, DType b) {
  fail(Fault::kType, a, " and ", b, " have no common dtype");
}

// The weaker operand counts only if it is of a higher kind: bool, integer, float, complex.
DType promote_unequal(DType strong, DType weak) {
  if (is_complex(strong)) return strong;
  if (is_complex(weak)) {
    if (!is_float(strong)) return weak;
    if (is_float8(strong)) refuse(strong, weak);
    if (strong == DType::kFloat16) {
      fail(Fault::kType, strong, " and ", weak, " give complex32, which DataType lacks");
    }
    return promote_types(strong, DType::kComplex64);
  }
  if (is_float(strong)) return strong;
  return strong == DType::kBool || is_float(weak) ? promote_types(strong, weak) : strong;
}

}  // namespace

// DType's order is that of promotion, but for the pairs that are named here.
DType promote_types(DType a, DType b) {
  if (a == b) return a;
  const DType low = std::min(a, b), high = std::max(a, b);
  if (high >= DType::kPString || is_float8(low) || is_float8(high)) refuse(a, b);
  if ((is_wide_unsigned(low) || is_wide_unsigned(high)) && !is_float(high)) refuse(a, b);
  if (low == DType::kUInt8 && high == DType::kInt8) return DType::kInt16;
  if (low == DType::kFloat16 && high == DType::kBFloat16) return DType::kFloat32;
  if (low == DType::kFloat64 && high == DType::kComplex64) return DType::kComplex128;
  return high;
}

DType result_type(Typed a, Typed b) {
  if (a.strength == b.strength) return promote_types(a.dtype, b.dtype);
  if (a.strength < b.strength) std::swap(a, b);
  return promote_unequal(a.dtype, b.dtype);
}

DType sum_type(DType dtype) { return is_integral(dtype) ? DType::kInt64 : dtype; }

DType quotient_type(DType dtype) { return is_integral(dtype) ? DType::kFloat32 : dtype; }

DType real_type(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}

DType floating(DType dtype) {
  if (!is_float(dtype)) fail(Fault::kType, "the dtype must be a float, not ", dtype);
  return dtype;
}

DType ordered(DType dtype) {
  if (is_complex(dtype)) fail(Fault::kType, "the values of ", dtype, " have no order");
  return numeric(dtype);
}

void check_index_type(DType dtype) {
  if (dtype != DType::kInt32 && dtype != DType::kInt64) {
    fail(Fault::kType, "the index must be int32 or int64, not ", dtype);
  }
}

DType numeric(DType dtype) {
  if (dtype >= DType::kPString) fail(Fault::kType, "there is no arithmetic on ", dtype);
  return dtype;
}

DType same_type(const MetaTensor& a, const MetaTensor& b) {
  if (a.dtype != b.dtype) {
    fail(Fault::kType, "the dtypes must be the same, but ", a.shape, " is ", a.dtype, " and ",
         b.shape, " is ", b.dtype);
  }
  return numeric(a.dtype);
}

}  // namespace tensorcompat::shapes
