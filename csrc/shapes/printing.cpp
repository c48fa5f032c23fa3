// Writes a Dim as a person would. The normal form has L - 2*(L//2) for L % 2, and the like, so each
// atom is first traded for another where that leaves fewer terms.
#include <algorithm>

#include "shapes/error.h"
#include "shapes/expression.h"

namespace tensorcompat::shapes {
namespace {

size_t count_terms(const Dim& dim) { return terms_of(dim).size() + (constant_of(dim) != 0); }

// `dim` with `value` for each power of the atom. Other atoms are left as they are.
Dim rewrite(const Dim& dim, const Atom& atom, const Dim& value) {
  const auto [slope, rest] = linear_in(dim, atom);
  return slope == 0 ? dim : rewrite(slope, atom, value) * value + rest;
}

Dim positive_terms(const Dim& dim) {
  Terms terms;
  std::copy_if(terms_of(dim).begin(), terms_of(dim).end(), std::back_inserter(terms),
               [](const Term& term) { return term.coefficient > 0; });
  return from_terms(std::move(terms), std::max<int64_t>(constant_of(dim), 0));
}

// Other ways to write `dim`, which do without the atom.
std::vector<Dim> spellings(const Dim& dim, const Atom& atom) {
  const Dim &left = atom.left, &right = atom.right;
  const auto [slope, rest] = linear_in(dim, atom);
  std::vector<Dim> found;
  const auto offer = [&](const Dim& value) { found.push_back(rewrite(dim, atom, value)); };
  if (atom.kind == Atom::kMaximum) {
    const Dim first = positive_terms(left), second = first - left;
    offer(first - from_atom(Atom::kMinimum, first, second));
    offer(from_atom(Atom::kMaximum, first, second) - second);
    offer(left + from_atom(Atom::kMaximum, -left, 0));
    return found;
  }
  if (!right.is_symbolic()) {
    Terms units = terms_of(left);
    for (Term& term : units) term.coefficient = 1;
    const Dim whole = from_terms(std::move(units));
    offer(whole - from_atom(Atom::kQuotient, whole * right + right - 1 - left, right));
    offer(from_atom(Atom::kQuotient, left + whole * right, right) - whole);
  }
  if (const Dim times = slope / right; times * right == slope) {
    found.push_back(rest + times * (left - from_atom(Atom::kRemainder, left, right)));
    if (!right.is_symbolic()) {
      const Dim mirror = right - 1 - left;
      const Dim shown = right == 2 ? left + 1 : mirror;  // (L + 1) % 2, and not (1 - L) % 2.
      found.push_back(rest + times * (from_atom(Atom::kRemainder, shown, right) - mirror));
    }
  }
  return found;
}

Dim shortest_spelling(const Dim& dim) {
  Dim best = dim;
  try {
    for (const Term& term : terms_of(dim)) {
      for (const Factor& factor : term.factors) {
        if (factor->kind == Atom::kName || count_terms(best) == 1) continue;
        for (const Dim& other : spellings(best, *factor)) {
          if (count_terms(other) < count_terms(best)) best = other;
        }
      }
    }
  } catch (const Error&) {
    // A spelling outgrew the limits, so the best one so far stands.
  }
  return best;
}

std::string enclose(const std::string& text) { return "(" + text + ")"; }

std::string write_sum(const Dim& dim);

std::string write_division(const Atom& atom) {
  const Dim left = shortest_spelling(atom.left);
  const std::string numerator = write_sum(left), divisor = to_string(atom.right);
  const bool is_one_word = divisor.find_first_of(" */-") == std::string::npos;
  return (count_terms(left) > 1 ? enclose(numerator) : numerator) +
         (atom.kind == Atom::kQuotient ? "//" : " % ") + (is_one_word ? divisor : enclose(divisor));
}

std::string write_atom(const Atom& atom, bool stands_alone) {
  switch (atom.kind) {
    case Atom::kName:
      return atom.name;
    case Atom::kMaximum:
    case Atom::kMinimum:
      return (atom.kind == Atom::kMaximum ? "max" : "min") +
             enclose(to_string(atom.left) + ", " + to_string(atom.right));
    default:
      return stands_alone ? write_division(atom) : enclose(write_division(atom));
  }
}

// Without its sign.
std::string write_term(const Term& term, bool is_negated) {
  const int64_t magnitude = std::abs(term.coefficient);
  std::string text = magnitude != 1 || term.factors.empty() ? std::to_string(magnitude) : "";
  const bool stands_alone = magnitude == 1 && term.factors.size() == 1 && !is_negated;
  for (auto factor = term.factors.begin(); factor != term.factors.end();) {
    const auto next = std::upper_bound(factor, term.factors.end(), *factor, precedes);
    text += (text.empty() ? "" : "*") + write_atom(**factor, stands_alone);
    if (next - factor > 1) text += "**" + std::to_string(next - factor);
    factor = next;
  }
  return text;
}

std::string write_sum(const Dim& dim) {
  if (!dim.is_symbolic()) return std::to_string(dim.value());
  Terms terms = terms_of(dim);
  if (constant_of(dim) != 0) terms.push_back({constant_of(dim), {}});
  const auto lead =
      std::find_if(terms.begin(), terms.end(), [](const Term& t) { return t.coefficient > 0; });
  if (lead != terms.end()) std::rotate(terms.begin(), lead, lead + 1);
  std::string text;
  for (const Term& term : terms) {
    const bool is_first = text.empty(), is_negative = term.coefficient < 0;
    text += is_first ? (is_negative ? "-" : "") : (is_negative ? " - " : " + ");
    text += write_term(term, is_first && is_negative);
  }
  return text;
}

}  // namespace

std::string to_string(const Dim& dim) { return write_sum(shortest_spelling(dim)); }

}  // namespace tensorcompat::shapes
