// The normal form of a Dim: a polynomial with integer coefficients, whose variables are atoms.
// All of it is immutable, and may be shared between threads.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>

#include "shapes/dim.h"

namespace tensorcompat::shapes {

// The most terms and atoms that an expression may have, those inside its atoms included.
inline constexpr int kMaxWeight = 1024;

// The values at three choices of the names, or NaN where a double might not be exact. Most false
// claims fail at one of them, which spares the search for a proof.
using Samples = std::array<double, 3>;

// What a polynomial cannot express.
struct Atom {
  // A normal form has a name, left // right, and max(left, right) with right 0. The last two kinds
  // are made only for printing.
  enum Kind { kName, kQuotient, kMaximum, kMinimum, kRemainder };

  Kind kind;
  std::string name;
  Dim left, right;
  int weight;
  uint64_t hash;
  Samples samples;
};

using Factor = std::shared_ptr<const Atom>;

struct Term {
  int64_t coefficient;
  std::vector<Factor> factors;  // In ascending order; a power repeats its atom.
};

using Terms = std::vector<Term>;

struct Expression {
  Terms terms;  // By falling degree, then by their factors. None is constant, and none is 0.
  int64_t constant;
  int weight;
  uint64_t hash;
  Samples samples;
  mutable std::atomic<int64_t> references{1};
};

// These take integers too.
const Terms& terms_of(const Dim& dim);
int64_t constant_of(const Dim& dim);
Samples samples_of(const Dim& dim);

// Negative, 0 or positive. The order is the same in every process.
int compare(const Atom& a, const Atom& b);
inline bool precedes(const Factor& a, const Factor& b) { return compare(*a, *b) < 0; }

// Sorts the terms and joins those that are alike.
Dim from_terms(Terms terms, int64_t constant = 0);
// An atom just as it is given, with no simplification.
Dim from_atom(Atom::Kind kind, Dim left, Dim right);

// The greatest common divisor of the coefficients, apart from the constant.
int64_t common_divisor(const Dim& dim);

// The largest atom of a term that is `wanted`, or null. No other such atom contains it.
const Atom* largest_atom(const Dim& dim, bool (*wanted)(const Atom&));

// dim == slope * atom + rest, where no term of `rest` has the atom.
struct Linear {
  Dim slope, rest;
};
Linear linear_in(const Dim& dim, const Atom& atom);

// `dim` with each atom for which `replacement` gives a value replaced, at any depth.
using Replacement = std::function<std::optional<Dim>(const Atom&)>;
Dim replace_atoms(const Dim& dim, const Replacement& replacement);
Dim replace_atom(const Dim& dim, const Atom& atom, const Dim& value);

// The first atom of this kind, at any depth, or null.
const Atom* find_atom(const Dim& dim, Atom::Kind kind);

}  // namespace tensorcompat::shapes
