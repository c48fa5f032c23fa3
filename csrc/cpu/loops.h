// Loops, sums and functions that a compiler can vectorize.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "cpu/arrays.h"

namespace tensorcompat::cpu {

#if defined(__GNUC__) && !defined(__clang__)
#define TENSORCOMPAT_GCC_PRAGMA(text) _Pragma(text)
#else
#define TENSORCOMPAT_GCC_PRAGMA(text)
#endif

// The compiler builds such a function with and without AVX2, and the loader picks one.
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define TENSORCOMPAT_VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define TENSORCOMPAT_VECTORIZED
#endif

// Calls `body`, which must not throw, with each number below `count`, in the widest vectors' code.
template <class Body>
TENSORCOMPAT_VECTORIZED void for_each(Index count, Body body) noexcept {
  for (Index at = 0; at < count; ++at) body(at);
}

// An inner loop in which no turn reads what another writes.
template <class Body>
void independently(Index count, Body body) {
  TENSORCOMPAT_GCC_PRAGMA("GCC ivdep")
  for (Index at = 0; at < count; ++at) body(at);
}

// Independent partial results let a compiler vectorize a reduction, and round less.
constexpr Index kLanes = 16;

template <class T, class Term, class Combine>
T reduce(Index count, T start, Term term, Combine combine) {
  std::array<T, kLanes> lanes;
  lanes.fill(start);
  const Index whole = count / kLanes * kLanes;
  for (Index at = 0; at < whole; at += kLanes) {
    TENSORCOMPAT_GCC_PRAGMA("GCC unroll 1")  // Unrolled first, it would not be vectorized.
    for (Index lane = 0; lane < kLanes; ++lane) lanes[lane] = combine(lanes[lane], term(at + lane));
  }
  for (Index at = whole; at < count; ++at) start = combine(start, term(at));
  TENSORCOMPAT_GCC_PRAGMA("GCC unroll 1")
  for (Index lane = 0; lane < 4; ++lane) {
    lanes[lane] =
        combine(combine(lanes[lane], lanes[lane + 4]), combine(lanes[lane + 8], lanes[lane + 12]));
  }
  return combine(start, combine(combine(lanes[0], lanes[2]), combine(lanes[1], lanes[3])));
}

// In blocks, so that the error does not grow with the count.
template <class Term>
double sum(Index count, Term term) {
  using T = decltype(term(0));
  double total = 0;
  for (Index start = 0; start < count; start += 1024) {
    total += reduce(
        std::min<Index>(1024, count - start), T{0}, [=](Index at) { return term(start + at); },
        [](T a, T b) { return a + b; });
  }
  return total;
}

template <class To, class From>
To same_bits(From value) {
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

// `condition ? a : b`, without a branch.
inline float either(bool condition, float a, float b) {
  const uint32_t mask = condition ? ~0u : 0;
  return same_bits<float>((same_bits<uint32_t>(a) & mask) | (same_bits<uint32_t>(b) & ~mask));
}

inline double exp_of_negative(double x) { return std::exp(x); }

// For x <= 0 or NaN, down to the subnormals.
inline float exp_of_negative(float x) {
  const bool vanishes = x < -104.0f;  // A subnormal on the way to 0 would be slow.
  x = either(vanishes, 0, x);
  constexpr float kRounder = 0x1.8p23f;  // Adding it leaves the nearest integer in the low bits.
  const float rounded = x * 1.442695041f + kRounder, n = rounded - kRounder;
  const float r = x - n * 0.693359375f + n * 2.12194440e-4f, r2 = r * r;  // log(2), in two parts
  const float high = (1.f / 24 + r * (1.f / 120)) + r2 * (1.f / 720 + r * (1.f / 5040));
  const float series = 1 + (r + r2 * ((0.5f + r * (1.f / 6)) + r2 * high));
  const uint32_t power = (same_bits<uint32_t>(rounded) + 127 + 64) << 23;  // 2 ** (n + 64)
  return series * either(vanishes, 0, same_bits<float>(power)) * 0x1p-64f;
}

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

inline float sigmoid(float x) {
  const float small = exp_of_negative(-std::fabs(x));
  return either(x < 0, small, 1) / (1 + small);
}

inline double tanh(double x) { return std::tanh(x); }

inline float tanh(float x) {
  const float small = exp_of_negative(-2 * std::fabs(x)), x2 = x * x;
  const float series = x + x * x2 * (-1.f / 3 + x2 * (2.f / 15 + x2 * (-17.f / 315)));
  return either(x2 < 0.04f, series, std::copysign((1 - small) / (1 + small), x));
}

}  // namespace tensorcompat::cpu
