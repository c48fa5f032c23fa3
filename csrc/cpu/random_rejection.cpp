// The published samplers that PyTorch uses. Any other would use other words of the stream.
#include "cpu/random_stream.h"

namespace tensorcompat::cpu {
namespace {

// Hormann's transformed rejection with a squeeze (1993). `accepts(k, height, far)` decides on a
// candidate outside the squeeze, where `height` is uniform under the hat.
template <class Accepts>
double transformed_rejection(RandomStream& stream, double a, double b, double centre,
                             double squeeze, double largest, Accepts accepts) {
  while (true) {
    const double u = stream.uniform() - 0.5;
    const double v = stream.uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + centre);
    if (k < 0 || k > largest) continue;
    if (margin >= 0.07 && v <= squeeze) return k;
    if (accepts(k, v / (a / (margin * margin) + b), margin < 0.013 && v > margin)) return k;
  }
}

}  // namespace

// Marsaglia and Tsang (2000).
double draw_gamma(RandomStream& stream, double concentration) {
  if (concentration == 0) return 0;
  double boost = 1;
  if (concentration < 1) {
    boost = std::pow(1 - stream.uniform(), 1 / concentration);
    concentration += 1;
  }
  const double d = concentration - 1.0 / 3, c = 1 / std::sqrt(9 * d);
  while (true) {
    const double x = stream.normal(), root = 1 + c * x;
    if (root <= 0) continue;
    const double cube = root * root * root, u = 1 - stream.uniform(), square = x * x;
    if (u < 1 - 0.0331 * square * square ||
        std::log(u) < square / 2 + d * (1 - cube + std::log(cube))) {
      return boost * d * cube;
    }
  }
}

double draw_poisson(RandomStream& stream, double rate) {
  if (!(rate > 0) || std::isinf(rate)) return rate;
  if (rate < 10) {  // Count the arrivals in one unit of time.
    const double limit = std::exp(-rate);
    double count = 0;
    for (double product = stream.uniform(); product > limit; product *= stream.uniform()) ++count;
    return count;
  }
  const double b = 0.931 + 2.53 * std::sqrt(rate), hat = 1.1239 + 1.1328 / (b - 3.4);
  const auto accepts = [=](double k, double height, bool in_far_tail) {
    return !in_far_tail && std::log(height * hat) <= k * std::log(rate) - rate - std::lgamma(k + 1);
  };
  return transformed_rejection(stream, 0.02483 * b - 0.059, b, rate + 0.43,
                               0.9277 - 3.6224 / (b - 2), HUGE_VAL, accepts);
}

double draw_binomial(RandomStream& stream, double count, double p) {
  if (count <= 0 || p <= 0) return 0;
  if (p >= 1) return count;
  if (!std::isfinite(count * p)) return count * p;
  if (p > 0.5) return count - draw_binomial(stream, count, 1 - p);
  if (count * p < 10) {  // Add up the waits between successes until the trials run out.
    const double log_failure = std::log1p(-p);
    double successes = -1;
    for (double trials = 0; trials <= count; ++successes) {
      trials += std::ceil(std::log(stream.uniform()) / log_failure);
    }
    return successes;
  }
  const double deviation = std::sqrt(count * p * (1 - p)), b = 1.15 + 2.53 * deviation;
  const auto log_mass = [=](double k) {
    return k * std::log(p / (1 - p)) - std::lgamma(k + 1) - std::lgamma(count - k + 1);
  };
  const auto accepts = [=](double k, double height, bool) {
    const double mode = std::floor((count + 1) * p), hat = (2.83 + 5.1 / b) * deviation;
    return std::log(height * hat) <= log_mass(k) - log_mass(mode);
  };
  return transformed_rejection(stream, 0.0248 * b + 0.01 * p - 0.0873, b, count * p + 0.5,
                               0.92 - 4.2 / b, count, accepts);
}

}  // namespace tensorcompat::cpu
