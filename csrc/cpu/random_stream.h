// The words of NumPy's MT19937, turned into single values as PyTorch turns its own.
#pragma once

#include <pybind11/pybind11.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <mutex>
#include <type_traits>
#include <utility>

namespace tensorcompat::cpu {

void add_random(pybind11::module_& module);

constexpr double kTwoPi = 6.283185307179586;

class RandomStream {
 public:
  explicit RandomStream(pybind11::object source) : bit_generator(std::move(source)) {
    const pybind11::object capsule = bit_generator.attr("capsule");
    const void* found = PyCapsule_GetPointer(capsule.ptr(), "BitGenerator");
    if (!found) throw pybind11::error_already_set();
    bits_ = *static_cast<const BitGenerator*>(found);
  }

  uint32_t word() { return bits_.next_uint32(bits_.state); }
  uint64_t double_word() { return bits_.next_uint64(bits_.state); }  // The high half comes first.

  // In [0, 1), from as many low bits as T has digits.
  template <class T = double>
  T uniform() {
    if constexpr (std::is_same_v<T, float>) {
      return static_cast<float>(word() & 0xffffff) * 0x1p-24f;
    } else {
      return static_cast<double>(static_cast<int64_t>(double_word() << 11 >> 11)) * 0x1p-53;
    }
  }

  // Box and Muller's method gives two values, and the second waits for the next call.
  double normal() {
    if (!std::isnan(spare_normal)) return std::exchange(spare_normal, kNone);
    const double angle = kTwoPi * uniform();
    const double radius = std::sqrt(-2 * std::log1p(-uniform()));
    spare_normal = radius * std::sin(angle);
    return radius * std::cos(angle);
  }

  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  const pybind11::object bit_generator;
  uint64_t seed = 0;
  double spare_normal = kNone;
  std::mutex mutex;

 private:
  // The start of NumPy's `bitgen_t`, which is part of its C API.
  struct BitGenerator {
    void* state;
    uint64_t (*next_uint64)(void*);
    uint32_t (*next_uint32)(void*);
  } bits_;
};

// By rejection, so the number of words that they use depends on the words.
double draw_gamma(RandomStream& stream, double concentration);
double draw_poisson(RandomStream& stream, double rate);
double draw_binomial(RandomStream& stream, double count, double p);

}  // namespace tensorcompat::cpu
