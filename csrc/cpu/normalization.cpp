// Group normalization and its gradient. The input is (batch, groups, channels, span): each group of
// each sample is standardized, and each of its channels then scaled and shifted. Layer
// normalization has one group and a span of 1; instance normalization has one channel in each
// group.
#include <algorithm>
#include <cmath>

#include "cpu/arrays.h"
#include "cpu/spatial.h"

namespace tensorcompat::cpu {
namespace {

namespace py = pybind11;

// The sum of `term(0)` to `term(count - 1)`: in lanes, which vectorize, and in blocks, which keep
// the rounding error from growing with the count.
template <class Term>
double sum(Index count, Term term) {
  constexpr Index kLanes = 8, kBlock = 512;
  double total = 0;
  Index at = 0;
  while (count - at >= kLanes) {
    decltype(term(0)) lanes[kLanes] = {};
    const Index steps = std::min(count - at, kBlock) / kLanes;
    for (Index step = 0; step < steps; ++step, at += kLanes) {
      for (Index lane = 0; lane < kLanes; ++lane) lanes[lane] += term(at + lane);
    }
    for (auto lane : lanes) total += lane;
  }
  for (; at < count; ++at) total += term(at);
  return total;
}

template <class T>
struct Standardized {
  T mean, inverse_deviation;

  Standardized(const T* x, Index count, double eps) {
    const T first = x[0];  // Summing the distances from it keeps a large mean from rounding them.
    const T shift = std::isfinite(first) ? first : 0;
    const T centre = mean = shift + sum(count, [=](Index at) { return x[at] - shift; }) / count;
    double squares = sum(count, [=](Index at) { return (x[at] - centre) * (x[at] - centre); });
    inverse_deviation = 1 / std::sqrt(squares / count + eps);
  }
  T operator()(T value) const { return (value - mean) * inverse_deviation; }
};

struct Layout {
  Index rows, groups, channels, span, length;

  Layout(const Array& input, const Array& weight) {
    require(input.rank() == 4 && input.size() > 0, "the input needs four axes, and elements");
    groups = input.shape()[1], channels = input.shape()[2], span = input.shape()[3];
    rows = input.shape()[0] * groups, length = channels * span;
    require(weight.size() == groups * channels, "the weight needs an element for each channel");
  }

  // Calls `visit(element, channel)` for each element of a row.
  template <class Visit>
  void each_element(Index row, Visit visit) const {
    const Index start = row * length, first = row % groups * channels;
    if (span == 1) {  // apart, so that it is vectorized
      for (Index at = 0; at < channels; ++at) visit(start + at, first + at);
      return;
    }
    for (Index channel = 0; channel < channels; ++channel) {
      for (Index at = 0; at < span; ++at) visit(start + channel * span + at, first + channel);
    }
  }
};

void group_norm(const py::buffer& input_buffer, const py::buffer& weight_buffer,
                const py::buffer& bias_buffer, const py::buffer& result_buffer, double eps) {
  Array input(input_buffer), weight(weight_buffer), bias(bias_buffer), result(result_buffer, true);
  const Layout layout(input, weight);
  require(result.size() == input.size() && bias.size() == weight.size(), "the sizes differ");
  for_floats(input, [&](auto zero) {
    using T = decltype(zero);
    const T *x = input.data<T>(), *w = weight.data<T>(), *b = bias.data<T>();
    T* y = result.data<T>();
    py::gil_scoped_release unlocked;
    for (Index row = 0; row < layout.rows; ++row) {
      const Standardized<T> unit(x + row * layout.length, layout.length, eps);
      layout.each_element(
          row, [=](Index at, Index channel) { y[at] = unit(x[at]) * w[channel] + b[channel]; });
    }
  });
}

// Writes the input's gradient, and adds those of the weight and the bias to two rows of float64.
void group_norm_gradient(const py::buffer& input_buffer, const py::buffer& weight_buffer,
                         const py::buffer& grad_buffer, const py::buffer& input_grad_buffer,
                         const py::buffer& totals_buffer, double eps) {
  Array input(input_buffer), weight(weight_buffer), grad(grad_buffer);
  Array input_grad(input_grad_buffer, true), totals(totals_buffer, true);
  const Layout layout(input, weight);
  require(grad.size() == input.size() && input_grad.size() == input.size() &&
              totals.size() == 2 * weight.size(),
          "the sizes differ");
  double *dw = totals.data<double>(), *db = dw + weight.size();
  for_floats(input, [&](auto zero) {
    using T = decltype(zero);
    const T *x = input.data<T>(), *w = weight.data<T>(), *dy = grad.data<T>();
    T* dx = input_grad.data<T>();
    py::gil_scoped_release unlocked;
    const Index length = layout.length, span = layout.span;
    for (Index row = 0; row < layout.rows; ++row) {
      const Index start = row * length, end = start + length;
      const Standardized<T> unit(x + start, length, eps);
      if (span == 1) {
        layout.each_element(row, [=](Index at, Index channel) {
          dw[channel] += dy[at] * unit(x[at]);
          db[channel] += dy[at];
        });
      } else {
        Index channel = row % layout.groups * layout.channels;
        for (Index from = start; from < end; from += span, ++channel) {
          dw[channel] += sum(span, [=](Index at) { return dy[from + at] * unit(x[from + at]); });
          db[channel] += sum(span, [=](Index at) { return dy[from + at]; });
        }
      }
      layout.each_element(row, [=](Index at, Index channel) { dx[at] = dy[at] * w[channel]; });
      const T mean = sum(length, [=](Index at) { return dx[start + at]; }) / length;
      const T along =
          sum(length, [=](Index at) { return dx[start + at] * unit(x[start + at]); }) / length;
      for (Index at = start; at < end; ++at) {
        dx[at] = (dx[at] - mean - unit(x[at]) * along) * unit.inverse_deviation;
      }
    }
  });
}

}  // namespace

void add_normalization(py::module_& module) {
  module.def("group_norm", group_norm);
  module.def("group_norm_gradient", group_norm_gradient);
}

}  // namespace tensorcompat::cpu
