// Loops over rows, for the port's kernels where Paddle's are slow or inexact on the CPU.
#pragma once

#include <pybind11/pybind11.h>

#include <array>

#include "cpu/arrays.h"

namespace tensorcompat::cpu {

void add_activations(pybind11::module_& module);
void add_products(pybind11::module_& module);

// The compiler builds such a function twice, and the loader picks the one that suits the processor.
// It must not throw.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define TENSORCOMPAT_VECTORIZED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define TENSORCOMPAT_VECTORIZED
#endif

// Calls `body` with each number below `count`, in code for the widest vectors.
template <class Body>
TENSORCOMPAT_VECTORIZED void for_each(Index count, Body body) noexcept {
  for (Index at = 0; at < count; ++at) body(at);
}

// Independent partial results let a compiler vectorize a reduction, and round less.
constexpr Index kLanes = 16;

template <class T, class Term, class Combine>
T reduce(Index count, T start, Term term, Combine combine) {
  std::array<T, kLanes> lanes;
  lanes.fill(start);
  Index at = 0;
  for (; at + kLanes <= count; at += kLanes) {
    // Unrolled first, this loop would not be vectorized.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC unroll 1
#endif
    for (Index lane = 0; lane < kLanes; ++lane) lanes[lane] = combine(lanes[lane], term(at + lane));
  }
  for (; at < count; ++at) start = combine(start, term(at));
  for (Index lane = 0; lane < 4; ++lane) {
    lanes[lane] =
        combine(combine(lanes[lane], lanes[lane + 4]), combine(lanes[lane + 8], lanes[lane + 12]));
  }
  return combine(start, combine(combine(lanes[0], lanes[2]), combine(lanes[1], lanes[3])));
}

template <class T, class Term>
T sum(Index count, Term term) {
  return reduce(count, T{0}, term, [](T a, T b) { return a + b; });
}

}  // namespace tensorcompat::cpu
