// Arrays of the random numbers that PyTorch draws on the CPU.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "cpu/loops.h"
#include "cpu/random_stream.h"

namespace tensorcompat::cpu {
namespace {

namespace py = pybind11;

constexpr Index kBlock = 16, kPairs = kBlock / 2;

// Sets each element of an array of floats to `draw(zero, position)`.
template <class Draw>
void fill(RandomStream& stream, const Array& result, Draw draw) {
  for_floats(result, [&](auto zero) {
    auto* values = result.data<decltype(zero)>();
    const std::lock_guard lock(stream.mutex);
    for (Index at = 0, size = result.size(); at < size; ++at) values[at] = draw(zero, at);
  });
}

void uniform(RandomStream& stream, const py::buffer& result, double low, double high) {
  fill(stream, Array(result, true), [&stream, low, high](auto zero, Index) {
    using T = decltype(zero);
    const T from = low, to = high;
    // Rounded once, as by a fused multiply-add. That may reach `to`, which is out of the range.
    const T value = double{stream.uniform<T>()} * (to - from) + from;
    return value == to ? from : value;
  });
}

void bernoulli(RandomStream& stream, const py::buffer& result, double p, double success) {
  const double outcomes[] = {0, success};  // A branch would be mispredicted.
  fill(stream, Array(result, true), [&](auto, Index) { return outcomes[stream.uniform() < p]; });
}

void exponential(RandomStream& stream, const py::buffer& result, double rate) {
  const double mean = 1 / rate;
  fill(stream, Array(result, true),
       [&](auto, Index) { return -mean * std::log1p(-stream.uniform()); });
}

double log_of(double x) { return std::log(x); }

// For x in (0, 1]. This and `on_circle` have no branch and no call, so that loops vectorize.
inline float log_of(float x) {
  int32_t bits;
  std::memcpy(&bits, &x, sizeof x);
  const int32_t exponent = (bits - 0x3f3504f3) >> 23;  // leaves x within a root of 2 of 1
  bits -= exponent * (1 << 23);
  std::memcpy(&x, &bits, sizeof x);
  const float s = (x - 1) / (x + 1), s2 = s * s;
  const float series = 1 + s2 * (1.f / 3 + s2 * (1.f / 5 + s2 * (1.f / 7 + s2 * (1.f / 9))));
  return 2 * s * series + exponent * 0.693147181f;
}

// The cosine and sine of a part of a whole turn.
std::pair<double, double> on_circle(double turn) {
  return {std::cos(kTwoPi * turn), std::sin(kTwoPi * turn)};
}

inline std::pair<float, float> on_circle(float turn) {
  const int32_t quarter = static_cast<int32_t>(4 * turn + 0.5f);
  const float r = (turn - 0.25f * quarter) * static_cast<float>(kTwoPi), r2 = r * r;
  const float c = 1 - r2 * (1.f / 2 - r2 * (1.f / 24 - r2 * (1.f / 720 - r2 * (1.f / 40320))));
  const float s = r - r * r2 * (1.f / 6 - r2 * (1.f / 120 - r2 * (1.f / 5040 - r2 / 362880)));
  const float odd = quarter & 1, sign = 1 - (quarter & 2);
  return {sign * (c * (1 - odd) - s * odd), sign * (s * (1 - odd) + c * odd)};
}

// Box and Muller's method on whole blocks, in which element `j` is paired with `j + 8`.
template <class T>
void fill_blocks(RandomStream& stream, T* values, Index blocks, T mean, T std) {
  constexpr Index kBatch = 32;
  T radii[kBatch * kPairs], cosines[kBatch * kPairs], sines[kBatch * kPairs];
  for (; blocks > 0; blocks -= kBatch) {
    const Index pairs = std::min(blocks, kBatch) * kPairs;
    for (Index first = 0; first < pairs; first += kPairs) {
      for (Index j = 0; j < kPairs; ++j) radii[first + j] = stream.uniform<T>();
      for (Index j = 0; j < kPairs; ++j) sines[first + j] = stream.uniform<T>();
    }
    for_each(pairs, [&](Index at) {
      radii[at] = -2 * log_of(1 - radii[at]);
      const auto point = on_circle(sines[at]);
      cosines[at] = point.first;
      sines[at] = point.second;
    });
    for (Index first = 0; first < pairs; first += kPairs, values += kBlock) {
      for (Index j = 0; j < kPairs; ++j) {
        const T radius = std::sqrt(radii[first + j]);
        values[j] = radius * cosines[first + j] * std + mean;
        values[j + kPairs] = radius * sines[first + j] * std + mean;
      }
    }
  }
}

// After the whole blocks, the last 16 elements are drawn anew. Unless the values are to be rounded
// to `half` precision, words for the partial block are drawn first, and go unused.
void normal(RandomStream& stream, const py::buffer& result_, double mean, double std,
            bool in_blocks, bool half) {
  const Array result(result_, true);
  const Index size = result.size();
  if (!in_blocks || size < kBlock) {
    return fill(stream, result, [&](auto, Index) { return stream.normal() * std + mean; });
  }
  for_floats(result, [&](auto zero) {
    using T = decltype(zero);
    T* values = result.data<T>();
    const std::lock_guard lock(stream.mutex);
    fill_blocks<T>(stream, values, size / kBlock, mean, std);
    if (size % kBlock == 0) return;
    for (Index left = half ? 0 : size % kBlock; left > 0; --left) stream.uniform<T>();
    fill_blocks<T>(stream, values + size - kBlock, 1, mean, std);
  });
}

// From `low` to `high`, which is included, by one word each or by two.
void integers(RandomStream& stream, const py::buffer& result_, int64_t low, int64_t high,
              bool two_words) {
  const Array result(result_, true);
  int64_t* values = result.data<int64_t>();
  const uint64_t start = low, count = high - start + 1;
  require(two_words || (count > 0 && count <= UINT32_MAX), "one word is too few for the range");
  const std::lock_guard lock(stream.mutex);
  std::generate_n(values, result.size(), [&]() -> uint64_t {
    if (!two_words) return start + stream.word() % static_cast<uint32_t>(count);
    return count ? start + stream.double_word() % count : stream.double_word();
  });
}

void permutation(RandomStream& stream, const py::buffer& result_) {
  const Array result(result_, true);
  int64_t* values = result.data<int64_t>();
  const Index size = result.size();
  std::iota(values, values + size, int64_t{0});
  const std::lock_guard lock(stream.mutex);
  for (Index at = 0; at + 1 < size; ++at) {
    std::swap(values[at], values[at + stream.word() % static_cast<uint64_t>(size - at)]);
  }
}

// For each row of weights, a row of categories drawn with replacement.
void categories(RandomStream& stream, const py::buffer& result_, const py::buffer& weights_) {
  const Array result(result_, true), weights(weights_);
  require(weights.rank() == 2 && result.rank() == 2 && weights.size() > 0 &&
              weights.shape()[0] == result.shape()[0],
          "the weights and the result are not matrices of one height");
  const Index width = weights.shape()[1], count = result.shape()[1];
  for_floats(weights, [&](auto zero) {
    using T = decltype(zero);
    const T* row = weights.data<T>();
    int64_t* found = result.data<int64_t>();
    std::vector<T> edges(width);
    const std::lock_guard lock(stream.mutex);
    for (Index left = weights.shape()[0]; left > 0; --left, row += width) {
      std::partial_sum(row, row + width, edges.begin());
      const T total = edges.back();
      for (T& edge : edges) edge /= total;
      found = std::generate_n(found, count, [&] {
        return std::lower_bound(edges.begin(), edges.end() - 1, stream.uniform()) - edges.begin();
      });
    }
  });
}

const double* parameters_for(const Array& result, const Array& parameters) {
  require(result.size() == parameters.size(), "the parameters and the result differ in size");
  return parameters.data<double>();
}

template <double (*draw)(RandomStream&, double)>
void for_each_parameter(RandomStream& stream, const py::buffer& result_, const py::buffer& given_) {
  const Array result(result_, true), given(given_);
  const double* parameters = parameters_for(result, given);
  fill(stream, result, [&](auto, Index at) { return draw(stream, parameters[at]); });
}

void binomial(RandomStream& stream, const py::buffer& result_, const py::buffer& counts_,
              const py::buffer& probabilities_) {
  const Array result(result_, true), counts(counts_), probabilities(probabilities_);
  const double *count = parameters_for(result, counts), *p = parameters_for(result, probabilities);
  fill(stream, result, [&](auto, Index at) { return draw_binomial(stream, count[at], p[at]); });
}

// Uniform where the input is not positive. Elsewhere it is 1, and no word is used.
void leaky_slopes(RandomStream& stream, const py::buffer& result_, const py::buffer& input_,
                  double low, double high) {
  const Array result(result_, true), input(input_);
  const double* x = parameters_for(result, input);
  fill(stream, result,
       [&](auto, Index at) { return x[at] <= 0 ? stream.uniform() * (high - low) + low : 1; });
}

}  // namespace

void add_random(py::module_& module) {
  py::class_<RandomStream>(module, "RandomStream")
      .def(py::init<py::object>())
      .def_readonly("bit_generator", &RandomStream::bit_generator)
      .def_readwrite("seed", &RandomStream::seed)
      .def_readwrite("spare_normal", &RandomStream::spare_normal)
      .def("uniform", uniform)
      .def("bernoulli", bernoulli)
      .def("exponential", exponential)
      .def("normal", normal)
      .def("integers", integers)
      .def("permutation", permutation)
      .def("categories", categories)
      .def("gamma", for_each_parameter<draw_gamma>)
      .def("poisson", for_each_parameter<draw_poisson>)
      .def("binomial", binomial)
      .def("leaky_slopes", leaky_slopes);
}

}  // namespace tensorcompat::cpu
