// Element types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

namespace tensorcompat::shapes {

// The predicates below and promotion.cpp rely on this order.
// clang-format off
enum class DType : uint8_t {
  kBool, kUInt8, kUInt16, kUInt32, kUInt64, kInt8, kInt16, kInt32, kInt64,
  kFloat16, kBFloat16, kFloat32, kFloat64, kFloat8E4M3FN, kFloat8E5M2,
  kComplex64, kComplex128, kPString, kUndefined,
};

inline constexpr const char* kDTypeNames[] = {
  "bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64",
  "float16", "bfloat16", "float32", "float64", "float8_e4m3fn", "float8_e5m2",
  "complex64", "complex128", "pstring", "undefined",
};
// clang-format on

inline constexpr size_t kDTypeCount = std::size(kDTypeNames);
static_assert(static_cast<size_t>(DType::kUndefined) + 1 == kDTypeCount);

inline const char* name_of(DType dtype) { return kDTypeNames[static_cast<size_t>(dtype)]; }

inline bool within(DType dtype, DType first, DType last) { return first <= dtype && dtype <= last; }
// A bool or an integer.
inline bool is_integral(DType dtype) { return dtype <= DType::kInt64; }
inline bool is_float(DType dtype) { return within(dtype, DType::kFloat16, DType::kFloat8E5M2); }
inline bool is_complex(DType dtype) { return within(dtype, DType::kComplex64, DType::kComplex128); }

}  // namespace tensorcompat::shapes
