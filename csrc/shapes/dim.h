// A size that is an integer, or an expression in named sizes. Each name stands for an integer of
// at least 1. Arithmetic is Python's, and throws Error rather than wrap.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tensorcompat::shapes {

struct Expression;

// One word, so that shapes of integers pay next to nothing for names: the integers below kLeast
// are given up, and stand for the address of a shared Expression.
class Dim {
 public:
  static constexpr int64_t kLeast = INT64_MIN / 2;

  Dim() = default;
  Dim(int64_t value) : bits_(value) {
    if (value < kLeast) refuse_low(value);
  }
  static Dim named(std::string name);
  // Takes over one reference.
  static Dim adopt(const Expression* expression);

  Dim(const Dim& other) : bits_(other.bits_) {
    if (is_symbolic()) retain(bits_);
  }
  Dim(Dim&& other) noexcept : bits_(std::exchange(other.bits_, 0)) {}
  Dim& operator=(Dim other) noexcept {
    std::swap(bits_, other.bits_);
    return *this;
  }
  ~Dim() {
    if (is_symbolic()) release(bits_);
  }

  bool is_symbolic() const { return bits_ < kLeast; }
  // Only where it is not symbolic.
  int64_t value() const { return bits_; }
  // Only where it is symbolic.
  const Expression& expression() const { return *address_in(bits_); }

  // Equal as normal forms.
  friend bool operator==(const Dim& a, const Dim& b) {
    return a.bits_ == b.bits_ || (b.is_symbolic() && a.is_symbolic() && a.has_terms_of(b));
  }
  friend bool operator!=(const Dim& a, const Dim& b) { return !(a == b); }

 private:
  static const Expression* address_in(int64_t bits) {
    return reinterpret_cast<const Expression*>(static_cast<uintptr_t>(bits) << 2);
  }
  [[noreturn]] static void refuse_low(int64_t value);
  static void retain(int64_t bits);
  static void release(int64_t bits);
  bool has_terms_of(const Dim& other) const;

  int64_t bits_ = 0;
};

// dim.cpp

// The operators below do small integers in line, and leave the rest to these.
Dim add_multiple(const Dim& a, const Dim& b, int64_t times);
Dim general_product(const Dim& a, const Dim& b);
Dim general_quotient(const Dim& a, const Dim& b);

inline bool is_small(const Dim& dim) { return INT32_MIN < dim.value() && dim.value() <= INT32_MAX; }

inline Dim operator+(const Dim& a, const Dim& b) {
  return is_small(a) && is_small(b) ? a.value() + b.value() : add_multiple(a, b, 1);
}
inline Dim operator-(const Dim& a, const Dim& b) {
  return is_small(a) && is_small(b) ? a.value() - b.value() : add_multiple(a, b, -1);
}
inline Dim operator-(const Dim& a) { return 0 - a; }
inline Dim operator*(const Dim& a, const Dim& b) {
  return is_small(a) && is_small(b) ? a.value() * b.value() : general_product(a, b);
}
// Rounds down, like Python's //.
inline Dim operator/(const Dim& a, const Dim& b) {
  return a.value() >= 0 && b.value() > 0 ? a.value() / b.value() : general_quotient(a, b);
}
inline Dim operator%(const Dim& a, const Dim& b) {
  return a.value() >= 0 && b.value() > 0 ? a.value() % b.value() : a - a / b * b;
}
// Rounds up.
inline Dim ceil_divide(const Dim& a, const Dim& b) { return (a - 1) / b + 1; }

uint64_t hash_of(const Dim& dim);

using Bindings = std::vector<std::pair<std::string, Dim>>;
Dim substitute(const Dim& dim, const Bindings& bindings);

// bounds.cpp. "Always" and "never" are over all values of the names, and false means not shown.

bool prove_at_least(const Dim& a, const Dim& b);
inline bool always_at_least(const Dim& a, const Dim& b) {
  return a.is_symbolic() || b.is_symbolic() ? prove_at_least(a, b) : a.value() >= b.value();
}
bool prove_less(const Dim& a, const Dim& b);
inline bool always_less(const Dim& a, const Dim& b) {
  return a.is_symbolic() || b.is_symbolic() ? prove_less(a, b) : a.value() < b.value();
}
bool never_equal(const Dim& a, const Dim& b);
// a >= b, with more effort than a rule can spend. Empty if neither answer is shown.
std::optional<bool> decide_at_least(const Dim& a, const Dim& b);

// clamps.cpp

Dim maximum(const Dim& a, const Dim& b);
Dim minimum(const Dim& a, const Dim& b);
// Whether `clamped` is `plain` once each min and max in it takes one of its sides.
bool can_settle(const Dim& clamped, const Dim& plain);
// The same, where also `clamped` is 1 whenever `plain` is, so that they broadcast to `plain`.
bool broadcasts_to(const Dim& clamped, const Dim& plain);

// printing.cpp

// "B*L + 1", in Python's syntax.
std::string to_string(const Dim& dim);

}  // namespace tensorcompat::shapes
