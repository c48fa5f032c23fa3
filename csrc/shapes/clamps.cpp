// min and max of Dims. A slice makes them: table[:L] has min(L, 1024) rows, and not L.
#include <numeric>

#include "shapes/expression.h"

namespace tensorcompat::shapes {
namespace {

// Each doubles the search.
constexpr int kMostClamps = 4;

// max(dim, 0), whose atom has a first coefficient above 0 and no common divisor.
Dim positive_part(const Dim& dim) {
  if (always_at_least(dim, 0)) return dim;
  if (always_at_least(0, dim)) return 0;
  if (terms_of(dim)[0].coefficient < 0) return dim + positive_part(-dim);
  const int64_t content = std::gcd(common_divisor(dim), constant_of(dim));
  return content * from_atom(Atom::kMaximum, dim / content, 0);
}

bool settles(const Dim& clamped, const Dim& plain, int clamps) {
  if (clamped == plain) return true;
  const Atom* atom = clamps ? find_atom(clamped, Atom::kMaximum) : nullptr;
  return atom && (settles(replace_atom(clamped, *atom, atom->left), plain, clamps - 1) ||
                  settles(replace_atom(clamped, *atom, 0), plain, clamps - 1));
}

bool settles_and_keeps_one(const Dim& clamped, const Dim& plain, int clamps) {
  if (clamped == plain) return true;
  const Atom* atom = largest_atom(clamped, [](const Atom& a) { return a.kind == Atom::kMaximum; });
  if (!atom || clamps == 0) return false;
  const auto [slope, rest] = linear_in(clamped, *atom);
  if (slope.is_symbolic()) return false;
  // `clamped` is the larger of two sides if the slope is above 0, and else the smaller.
  const auto takes = [&, is_larger = slope.value() > 0](const Dim& side, const Dim& limit) {
    return (is_larger ? always_at_least(1, limit) : always_at_least(limit, 1)) &&
           settles_and_keeps_one(side, plain, clamps - 1);
  };
  const Dim other = rest + slope * atom->left;
  return takes(rest, other) || takes(other, rest);
}

}  // namespace

Dim maximum(const Dim& a, const Dim& b) {
  if (!a.is_symbolic() && !b.is_symbolic()) return a.value() < b.value() ? b : a;
  return b + positive_part(a - b);
}

Dim minimum(const Dim& a, const Dim& b) {
  if (!a.is_symbolic() && !b.is_symbolic()) return a.value() < b.value() ? a : b;
  return a - positive_part(a - b);
}

bool can_settle(const Dim& clamped, const Dim& plain) {
  return settles(clamped, plain, kMostClamps);
}

bool broadcasts_to(const Dim& clamped, const Dim& plain) {
  return settles_and_keeps_one(clamped, plain, kMostClamps);
}

}  // namespace tensorcompat::shapes
