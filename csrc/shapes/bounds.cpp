// Proofs that a comparison of Dims has the same answer at every size. No method finds them all, so
// these have a budget, and whatever they cannot show counts as not known.
#include <algorithm>

#include "shapes/error.h"
#include "shapes/expression.h"

namespace tensorcompat::shapes {
namespace {

constexpr int kProofSteps = 256;
constexpr int kCaseSplits = 16;

// Whether a sample shows that a - b can be below `margin`.
bool has_counterexample(const Dim& a, const Dim& b, int margin) {
  const Samples ours = samples_of(a), theirs = samples_of(b);
  for (size_t i = 0; i < ours.size(); ++i) {
    if (ours[i] - theirs[i] < margin) return true;
  }
  return false;
}

// For a polynomial in names alone: it is least where they are all 1.
bool only_grows(const Dim& dim) {
  const Terms& terms = terms_of(dim);
  return std::all_of(terms.begin(), terms.end(), [](const Term& t) { return t.coefficient > 0; });
}

// Shows that an expression is above 0, by putting bounds in place of its atoms, outermost first.
class Prover {
 public:
  bool is_positive(const Dim& dim) {
    if (!dim.is_symbolic()) return dim.value() > 0;
    if (has_counterexample(dim, 0, 1) || --steps_ < 0) return false;
    const Atom* atom = largest_atom(dim, [](const Atom& a) { return a.kind != Atom::kName; });
    if (!atom) return is_positive_polynomial(dim);
    const Linear line = linear_in(dim, *atom);
    return atom->kind == Atom::kQuotient ? with_quotient(line, *atom) : with_maximum(line, *atom);
  }

 private:
  bool is_at_least_zero(const Dim& dim) { return is_positive(dim + 1); }

  static bool is_positive_polynomial(const Dim& dim) {
    if (only_grows(dim) && samples_of(dim)[0] > 0) return true;
    // With each name counted from 0, as in B*L - L = b*l + b, no term may be negative.
    const Dim shifted = replace_atoms(dim, [](const Atom& a) { return Dim::named(a.name) + 1; });
    return constant_of(shifted) > 0 && only_grows(shifted);
  }

  // The atom is one of its two sides, and no less than either.
  bool with_maximum(const Linear& line, const Atom& atom) {
    const bool at_left = is_positive(line.slope * atom.left + line.rest);
    const bool at_right = is_positive(line.rest);
    return at_left == at_right ? at_left : is_at_least_zero(line.slope);
  }

  // d * (n // d) is from n - d + 1 to n. A line is least at one end of that range.
  bool with_quotient(const Linear& line, const Atom& atom) {
    const Dim &numerator = atom.left, &divisor = atom.right;
    if (!is_positive(divisor)) return false;
    const Dim at_top = line.slope * numerator + line.rest * divisor;
    const bool top_holds = is_positive(at_top);
    if (top_holds && is_at_least_zero(-line.slope)) return true;
    const bool bottom_holds = is_positive(at_top - line.slope * (divisor - 1)) ||
                              (is_positive(line.rest) && is_at_least_zero(numerator));
    return bottom_holds && (top_holds || is_at_least_zero(line.slope));
  }

  int steps_ = kProofSteps;
};

bool prove_margin(const Dim& a, const Dim& b, int margin) {
  if (has_counterexample(a, b, margin)) return false;
  try {
    return Prover().is_positive(a - b + (1 - margin));
  } catch (const Error&) {
    return false;  // The proof outgrew the limits, which is no fault of the caller's.
  }
}

// Bounds are loosest at small sizes, so this takes a name at 1 and above 1 apart, again and again.
bool prove_by_cases(const Dim& dim, int& splits) {
  if (always_at_least(dim, 0)) return true;
  if (!dim.is_symbolic() || has_counterexample(dim, 0, 0) || --splits < 0) return false;
  const Atom& name = *find_atom(dim, Atom::kName);
  return prove_by_cases(replace_atom(dim, name, 1), splits) &&
         prove_by_cases(replace_atom(dim, name, Dim::named(name.name) + 1), splits);
}

bool is_never_negative(const Dim& dim) {
  try {
    int splits = kCaseSplits;
    return prove_by_cases(dim, splits);
  } catch (const Error&) {
    return false;  // A case divides by zero, or outgrew the limits.
  }
}

}  // namespace

bool prove_at_least(const Dim& a, const Dim& b) { return prove_margin(a, b, 0); }

bool prove_less(const Dim& a, const Dim& b) { return prove_margin(b, a, 1); }

bool never_equal(const Dim& a, const Dim& b) {
  if (always_less(a, b) || always_less(b, a)) return true;
  const Dim difference = a - b;
  return difference.is_symbolic() && constant_of(difference) % common_divisor(difference) != 0;
}

std::optional<bool> decide_at_least(const Dim& a, const Dim& b) {
  const Dim difference = a - b;
  if (is_never_negative(difference)) return true;
  if (is_never_negative(-1 - difference)) return false;
  return std::nullopt;
}

}  // namespace tensorcompat::shapes
