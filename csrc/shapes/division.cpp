// Floor division of Dims. A remainder is a - a // b * b, and needs no form of its own.
#include <algorithm>
#include <numeric>

#include "shapes/error.h"
#include "shapes/expression.h"

namespace tensorcompat::shapes {
namespace {

int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

struct Division {
  Dim quotient, remainder;
};

// Divides each coefficient by a positive integer. Those of the remainder are from 0 to below it.
Division divide_coefficients(const Dim& dim, int64_t divisor) {
  Terms quotient, remainder;
  const auto divide = [&](int64_t coefficient, const std::vector<Factor>& factors) {
    const int64_t whole = floor_divide(coefficient, divisor), left = coefficient % divisor;
    if (whole) quotient.push_back({whole, factors});
    if (left) remainder.push_back({left < 0 ? left + divisor : left, factors});
  };
  for (const Term& term : terms_of(dim)) divide(term.coefficient, term.factors);
  divide(constant_of(dim), {});
  return {from_terms(std::move(quotient)), from_terms(std::move(remainder))};
}

// The first term of `dim` that is a multiple of `divisor`, divided by it; or 0.
Dim first_multiple(const Dim& dim, const Term& divisor) {
  const std::vector<Factor>& taken = divisor.factors;
  for (const auto& [coefficient, factors] : terms_of(dim)) {
    if (coefficient % divisor.coefficient != 0 ||
        !std::includes(factors.begin(), factors.end(), taken.begin(), taken.end(), precedes)) {
      continue;
    }
    Term quotient{coefficient / divisor.coefficient, {}};
    std::set_difference(factors.begin(), factors.end(), taken.begin(), taken.end(),
                        std::back_inserter(quotient.factors), precedes);
    return from_terms({std::move(quotient)});
  }
  return 0;
}

// Long division. Each step trades a term for later ones, so it ends.
Division divide_polynomials(const Dim& dim, const Dim& divisor) {
  Division result{0, dim};
  for (Dim step; (step = first_multiple(result.remainder, terms_of(divisor)[0])) != 0;) {
    result = {result.quotient + step, result.remainder - step * divisor};
  }
  return result;
}

// (n // e + p) // d is (n + e*p) // (e*d), for d above 0. So a chain of strides is one division.
std::optional<Dim> merge_nested(const Dim& dim, const Dim& divisor) {
  for (const Term& term : terms_of(dim)) {
    const Atom& inner = *term.factors[0];
    if (term.factors.size() != 1 || inner.kind != Atom::kQuotient) continue;
    const bool is_negated = term.coefficient == -1 && !inner.right.is_symbolic();
    if (term.coefficient != 1 && !is_negated) continue;
    const Dim numerator = is_negated ? inner.right - 1 - inner.left : inner.left;
    return (numerator + inner.right * (dim - from_terms({term}))) / (inner.right * divisor);
  }
  return std::nullopt;
}

// A quotient that is 0 or -1 at every size.
std::optional<Dim> constant_quotient(const Dim& dim, const Dim& divisor) {
  if (always_less(dim, divisor) && always_at_least(dim, 0)) return 0;
  if (always_less(dim, 0) && always_at_least(dim + divisor, 0)) return -1;
  return std::nullopt;
}

// n // d is also -((d - 1 - n) // d). Of the two, the normal form has the numerator with the
// smaller coefficients, so that both ways to write a division that rounds up are equal.
bool is_mirrored(const Dim& remainder, int64_t divisor) {
  for (const Term& term : terms_of(remainder)) {
    const int64_t mirrored = divisor - term.coefficient;
    if (mirrored != term.coefficient) return mirrored < term.coefficient;
  }
  return constant_of(remainder) > divisor - 1 - constant_of(remainder);
}

Dim divide_by_integer(const Dim& dim, int64_t divisor) {
  if (divisor == 1) return dim;
  const auto [whole, remainder] = divide_coefficients(dim, divisor);
  if (!remainder.is_symbolic()) return whole;
  if (std::optional<Dim> constant = constant_quotient(dim, divisor)) return *constant;
  if (std::optional<Dim> merged = merge_nested(dim, divisor)) return *merged;
  if (const int64_t common = std::gcd(common_divisor(remainder), divisor); common > 1) {
    return whole + divide_coefficients(remainder, common).quotient / (divisor / common);
  }
  if (std::optional<Dim> merged = merge_nested(remainder, divisor)) return whole + *merged;
  if (!is_mirrored(remainder, divisor)) {
    return whole + from_atom(Atom::kQuotient, remainder, divisor);
  }
  const Division mirror = divide_coefficients(divisor - 1 - remainder, divisor);
  return whole - mirror.quotient - from_atom(Atom::kQuotient, mirror.remainder, divisor);
}

// The largest term that divides every term of both.
Dim common_term(const Dim& a, const Dim& b) {
  Term common{0, terms_of(b)[0].factors};
  for (const Dim* dim : {&a, &b}) {
    common.coefficient = std::gcd(common.coefficient, common_divisor(*dim));
    common.coefficient = std::gcd(common.coefficient, constant_of(*dim));
    if (constant_of(*dim) != 0) common.factors.clear();
    for (const Term& term : terms_of(*dim)) {
      std::vector<Factor> shared;
      std::set_intersection(common.factors.begin(), common.factors.end(), term.factors.begin(),
                            term.factors.end(), std::back_inserter(shared), precedes);
      common.factors = std::move(shared);
    }
  }
  return from_terms({std::move(common)});
}

Dim divide_by_expression(const Dim& dim, const Dim& divisor) {
  const int64_t content = std::gcd(common_divisor(divisor), constant_of(divisor));
  const Division primitive = divide_polynomials(dim, divisor / content);
  if (primitive.remainder == 0) return primitive.quotient / content;
  if (const Dim common = common_term(dim, divisor); common != 1) {
    return (dim / common) / (divisor / common);
  }
  const auto [whole, remainder] = divide_polynomials(dim, divisor);
  if (always_at_least(divisor, 1)) {
    if (std::optional<Dim> constant = constant_quotient(remainder, divisor)) {
      return whole + *constant;
    }
    if (std::optional<Dim> merged = merge_nested(remainder, divisor)) return whole + *merged;
  }
  return whole + from_atom(Atom::kQuotient, remainder, divisor);
}

}  // namespace

Dim general_quotient(const Dim& a, const Dim& b) {
  if (b == 0) fail(Fault::kZeroDivision, "cannot divide ", a, " by zero");
  if (b.is_symbolic()) {
    return terms_of(b)[0].coefficient < 0 ? -a / -b : divide_by_expression(a, b);
  }
  if (!a.is_symbolic()) return floor_divide(a.value(), b.value());
  return b.value() < 0 ? -a / -b : divide_by_integer(a, b.value());
}

}  // namespace tensorcompat::shapes
