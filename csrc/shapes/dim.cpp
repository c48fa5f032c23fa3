// Sums and products of Dims, and substitution.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "shapes/error.h"
#include "shapes/expression.h"

namespace tensorcompat::shapes {
namespace {

// Results stay above INT64_MIN, so that they can be negated.
int64_t checked_sum(int64_t a, int64_t b) {
  if (b > 0 ? a > INT64_MAX - b : a < -INT64_MAX - b) {
    fail(Fault::kOverflow, "the size ", a, " + ", b, " is past int64");
  }
  return a + b;
}

int64_t checked_product(int64_t a, int64_t b) {
  if ((std::abs(a) | std::abs(b)) > INT32_MAX && b != 0 && std::abs(a) > INT64_MAX / std::abs(b)) {
    fail(Fault::kOverflow, "the size ", a, " * ", b, " is past int64");
  }
  return a * b;
}

[[noreturn]] void refuse_weight() {
  fail(Fault::kOverflow, "the expression would be past the limit of ", kMaxWeight,
       " terms and factors; give some of its names a value");
}

uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ (hash >> 29);
}

// A whole expression of such values still adds up exactly.
double if_exact(double value) { return std::abs(value) < 0x1p42 ? value : NAN; }

int weight_of(const Dim& dim) { return dim.is_symbolic() ? dim.expression().weight : 0; }

int compare_integers(int64_t a, int64_t b) { return (a > b) - (a < b); }

int compare_factors(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size() ? -1 : 1;
  for (size_t i = 0; i < a.factors.size(); ++i) {
    if (const int order = compare(*a.factors[i], *b.factors[i])) return order;
  }
  return 0;
}

int compare_dims(const Dim& a, const Dim& b) {
  const Terms &ours = terms_of(a), &theirs = terms_of(b);
  if (ours.size() != theirs.size()) return ours.size() < theirs.size() ? -1 : 1;
  for (size_t i = 0; &ours != &theirs && i < ours.size(); ++i) {
    if (const int order = compare_factors(ours[i], theirs[i])) return order;
    if (const int order = compare_integers(ours[i].coefficient, theirs[i].coefficient))
      return order;
  }
  return compare_integers(constant_of(a), constant_of(b));
}

Dim from_sorted_terms(Terms terms, int64_t constant) {
  if (terms.empty()) return constant;
  int weight = 0;
  uint64_t hash = mix(1, constant);
  Samples samples = samples_of(constant);
  for (const Term& term : terms) {
    ++weight;
    hash = mix(hash, hash_of(term.coefficient));  // As a Dim, so that one too low is refused.
    Samples product;
    product.fill(static_cast<double>(term.coefficient));
    for (const Factor& factor : term.factors) {
      weight += factor->weight;
      if (weight > kMaxWeight) refuse_weight();
      hash = mix(hash, factor->hash);
      for (size_t i = 0; i < product.size(); ++i) product[i] *= factor->samples[i];
    }
    for (size_t i = 0; i < samples.size(); ++i) samples[i] += if_exact(product[i]);
  }
  return Dim::adopt(new Expression{std::move(terms), constant, weight, hash, samples});
}

Dim from_factor(Factor factor) { return from_sorted_terms({{1, {std::move(factor)}}}, 0); }

void append_multiples(Terms& terms, const Dim& dim, int64_t times) {
  if (times == 0) return;
  for (const Term& term : terms_of(dim)) {
    terms.push_back({checked_product(term.coefficient, times), term.factors});
  }
}

double sample_of(Atom::Kind kind, double left, double right) {
  if (std::isnan(left) || std::isnan(right)) return NAN;
  if (kind == Atom::kMaximum) return std::max(left, right);
  return kind == Atom::kQuotient && right != 0 ? std::floor(left / right) : NAN;
}

Dim replace_in_factor(const Factor& factor, const Replacement& replacement) {
  if (std::optional<Dim> value = replacement(*factor)) return *value;
  const Dim left = replace_atoms(factor->left, replacement);
  const Dim right = replace_atoms(factor->right, replacement);
  if (left == factor->left && right == factor->right) return from_factor(factor);
  return factor->kind == Atom::kQuotient ? left / right : maximum(left, right);
}

}  // namespace

Dim Dim::named(std::string name) {
  uint64_t hash = 0;
  for (const char letter : name) hash = mix(hash, static_cast<unsigned char>(letter));
  const Samples samples = {1, 16.0 + hash % 64, 100000.0 + (hash >> 8) % 100000};
  return from_factor(
      std::make_shared<const Atom>(Atom{Atom::kName, std::move(name), 0, 0, 1, hash, samples}));
}

Dim Dim::adopt(const Expression* expression) {
  static_assert(alignof(Expression) >= 4);
  Dim dim;
  dim.bits_ = INT64_MIN + static_cast<int64_t>(reinterpret_cast<uintptr_t>(expression) >> 2);
  return dim;
}

void Dim::refuse_low(int64_t value) {
  fail(Fault::kOverflow, value, " is below -2**62, the least int64 that a size can hold");
}

void Dim::retain(int64_t bits) {
  address_in(bits)->references.fetch_add(1, std::memory_order_relaxed);
}

void Dim::release(int64_t bits) {
  const Expression* expression = address_in(bits);
  if (expression->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete expression;
}

bool Dim::has_terms_of(const Dim& other) const {
  return hash_of(*this) == hash_of(other) && compare_dims(*this, other) == 0;
}

uint64_t hash_of(const Dim& dim) { return dim.is_symbolic() ? dim.expression().hash : dim.value(); }

const Terms& terms_of(const Dim& dim) {
  static const Terms none;
  return dim.is_symbolic() ? dim.expression().terms : none;
}

int64_t constant_of(const Dim& dim) {
  return dim.is_symbolic() ? dim.expression().constant : dim.value();
}

Samples samples_of(const Dim& dim) {
  if (dim.is_symbolic()) return dim.expression().samples;
  const double value = if_exact(static_cast<double>(dim.value()));
  return {value, value, value};
}

int compare(const Atom& a, const Atom& b) {
  if (&a == &b) return 0;
  if (a.kind != b.kind) return a.kind < b.kind ? -1 : 1;
  if (a.kind == Atom::kName) return a.name.compare(b.name);
  const int order = compare_dims(a.left, b.left);
  return order ? order : compare_dims(a.right, b.right);
}

Dim from_terms(Terms terms, int64_t constant) {
  std::sort(terms.begin(), terms.end(),
            [](const Term& a, const Term& b) { return compare_factors(a, b) < 0; });
  size_t kept = 0;
  for (size_t i = 0; i < terms.size();) {
    Term term = std::move(terms[i]);
    for (++i; i < terms.size() && compare_factors(term, terms[i]) == 0; ++i) {
      term.coefficient = checked_sum(term.coefficient, terms[i].coefficient);
    }
    if (term.factors.empty()) {
      constant = checked_sum(constant, term.coefficient);
    } else if (term.coefficient != 0) {
      terms[kept++] = std::move(term);
    }
  }
  terms.resize(kept);
  return from_sorted_terms(std::move(terms), constant);
}

Dim from_atom(Atom::Kind kind, Dim left, Dim right) {
  const Samples lefts = samples_of(left), rights = samples_of(right);
  Samples samples;
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = sample_of(kind, lefts[i], rights[i]);
  const int weight = 1 + weight_of(left) + weight_of(right);
  const uint64_t hash = mix(mix(kind, hash_of(left)), hash_of(right));
  return from_factor(std::make_shared<const Atom>(
      Atom{kind, {}, std::move(left), std::move(right), weight, hash, samples}));
}

Dim add_multiple(const Dim& a, const Dim& b, int64_t times) {
  if (b == 0) return a;
  if (a == 0 && times == 1) return b;
  const int64_t constant = checked_sum(constant_of(a), checked_product(constant_of(b), times));
  Terms terms;
  terms.reserve(terms_of(a).size() + terms_of(b).size());
  append_multiples(terms, a, 1);
  append_multiples(terms, b, times);
  return from_terms(std::move(terms), constant);
}

Dim general_product(const Dim& a, const Dim& b) {
  if (!a.is_symbolic()) return add_multiple(0, b, a.value());
  if (!b.is_symbolic()) return add_multiple(0, a, b.value());
  if (terms_of(a).size() * terms_of(b).size() > 4 * kMaxWeight) refuse_weight();
  Terms terms;
  for (const Term& ours : terms_of(a)) {
    for (const Term& theirs : terms_of(b)) {
      std::vector<Factor> factors(ours.factors.size() + theirs.factors.size());
      std::merge(ours.factors.begin(), ours.factors.end(), theirs.factors.begin(),
                 theirs.factors.end(), factors.begin(), precedes);
      terms.push_back({checked_product(ours.coefficient, theirs.coefficient), std::move(factors)});
    }
  }
  append_multiples(terms, a, constant_of(b));
  append_multiples(terms, b, constant_of(a));
  return from_terms(std::move(terms), checked_product(constant_of(a), constant_of(b)));
}

int64_t common_divisor(const Dim& dim) {
  int64_t divisor = 0;
  for (const Term& term : terms_of(dim)) divisor = std::gcd(divisor, term.coefficient);
  return divisor;
}

const Atom* largest_atom(const Dim& dim, bool (*wanted)(const Atom&)) {
  const Atom* largest = nullptr;
  for (const Term& term : terms_of(dim)) {
    for (const Factor& factor : term.factors) {
      if (wanted(*factor) && (!largest || factor->weight > largest->weight)) largest = factor.get();
    }
  }
  return largest;
}

const Atom* find_atom(const Dim& dim, Atom::Kind kind) {
  for (const Term& term : terms_of(dim)) {
    for (const Factor& factor : term.factors) {
      if (factor->kind == kind) return factor.get();
      if (const Atom* found = find_atom(factor->left, kind)) return found;
      if (const Atom* found = find_atom(factor->right, kind)) return found;
    }
  }
  return nullptr;
}

Linear linear_in(const Dim& dim, const Atom& atom) {
  Terms slope, rest;
  for (Term term : terms_of(dim)) {
    const auto found = std::find_if(term.factors.begin(), term.factors.end(),
                                    [&](const Factor& each) { return compare(*each, atom) == 0; });
    const bool has_atom = found != term.factors.end();
    if (has_atom) term.factors.erase(found);
    (has_atom ? slope : rest).push_back(std::move(term));
  }
  return {from_terms(std::move(slope)), from_sorted_terms(std::move(rest), constant_of(dim))};
}

Dim replace_atoms(const Dim& dim, const Replacement& replacement) {
  Dim sum = constant_of(dim);
  for (const Term& term : terms_of(dim)) {
    Dim product = term.coefficient;
    for (const Factor& factor : term.factors) {
      product = product * replace_in_factor(factor, replacement);
    }
    sum = sum + product;
  }
  return sum;
}

Dim replace_atom(const Dim& dim, const Atom& atom, const Dim& value) {
  return replace_atoms(dim, [&](const Atom& each) {
    return compare(each, atom) == 0 ? std::optional<Dim>(value) : std::nullopt;
  });
}

Dim substitute(const Dim& dim, const Bindings& bindings) {
  return replace_atoms(dim, [&](const Atom& atom) -> std::optional<Dim> {
    for (const auto& [name, value] : bindings) {
      if (atom.kind == Atom::kName && atom.name == name) return value;
    }
    return std::nullopt;
  });
}

}  // namespace tensorcompat::shapes
