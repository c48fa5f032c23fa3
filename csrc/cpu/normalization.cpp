// Normalization and its gradient. An input is seen as (batch, groups, channels, span), and has a
// weight and a bias for each channel of each group. Layer normalization has one group and a span of
// 1; instance and batch normalization have one channel in each group.
#include <pybind11/stl.h>

#include <optional>

#include "cpu/layers.h"
#include "cpu/loops.h"

namespace tensorcompat::cpu {
namespace {

namespace py = pybind11;

using Sizes = std::array<Index, 4>;
using Optional = std::optional<py::buffer>;

struct Layout {
  Index batch, groups, channels, span;

  Layout(const Sizes& sizes, const Array& input, const Array& other)
      : batch(sizes[0]), groups(sizes[1]), channels(sizes[2]), span(sizes[3]) {
    Index rest = input.size();
    for (Index size : sizes) rest = size > 0 && rest % size == 0 ? rest / size : 0;
    require(rest == 1 && other.size() == input.size(), "an array does not fit the layout");
  }

  // A copy of a value for each channel, which is `usual` if there are none.
  template <class T>
  std::vector<T> read(const Optional& source, T usual) const {
    if (!source) return std::vector<T>(groups * channels, usual);
    const Array values(*source);
    require(values.size() == groups * channels, "a vector needs an element for each channel");
    return {values.data<T>(), values.data<T>() + values.size()};
  }

  template <class T>
  void write(const std::vector<double>& found, const py::buffer& target) const {
    const Array values(target, true);
    require(values.size() == groups * channels, "a vector needs an element for each channel");
    std::copy(found.begin(), found.end(), values.data<T>());
  }

  // Calls `visit(element, channel)` from the element `start` on, for `count` channels from `first`.
  template <class Visit>
  void each_element(Index start, Index first, Index count, Visit visit) const {
    if (span == 1) return independently(count, [=](Index at) { visit(start + at, first + at); });
    for (Index channel = first; channel < first + count; ++channel, start += span) {
      independently(span, [=](Index at) { visit(start + at, channel); });
    }
  }

  // Likewise, and adds what `term` returns to the total of its channel.
  template <class Term>
  void add_by_channel(Index start, Index first, Index count, double* totals, Term term) const {
    if (span == 1) {
      return independently(count,
                           [=](Index at) { totals[first + at] += term(start + at, first + at); });
    }
    for (Index channel = first; channel < first + count; ++channel, start += span) {
      totals[channel] += sum(span, [=](Index at) { return term(start + at, channel); });
    }
  }

  // The same two over a whole input that has one channel in each group.
  template <class Visit>
  void each_in_batch(Visit visit) const {
    for_each(batch,
             [*this, visit](Index at) { each_element(at * groups * span, 0, groups, visit); });
  }

  template <class Term>
  std::vector<double> batch_totals(Term term) const {
    std::vector<double> totals(groups);
    for_each(batch, [*this, term, found = totals.data()](Index at) {
      add_by_channel(at * groups * span, 0, groups, found, term);
    });
    return totals;
  }
};

// Summing the distances from a first element keeps a large mean from rounding them.
template <class T>
T origin(T first) {
  return std::isfinite(first) ? first : 0;
}

template <class T>
struct Standardized {
  T mean, inverse_deviation;

  Standardized(const T* x, Index count, double eps) {
    const T shift = origin(x[0]);
    const T centre = mean = shift + sum(count, [=](Index at) { return x[at] - shift; }) / count;
    double squares = sum(count, [=](Index at) { return (x[at] - centre) * (x[at] - centre); });
    inverse_deviation = 1 / std::sqrt(squares / count + eps);
  }
  T operator()(T value) const { return (value - mean) * inverse_deviation; }
};

void group_norm(const py::buffer& input_, const Optional& weight, const Optional& bias,
                const py::buffer& result_, const Sizes& sizes, double eps) {
  const Array input(input_), result(result_, true);
  const Layout layout(sizes, input, result);
  for_floats(input, [&](auto zero) {
    using T = decltype(zero);
    const auto weights = layout.read<T>(weight, 1), biases = layout.read<T>(bias, 0);
    const T *x = input.data<T>(), *w = weights.data(), *b = biases.data();
    T* y = result.data<T>();
    const Index length = layout.channels * layout.span;
    py::gil_scoped_release unlocked;
    for_each(layout.batch * layout.groups, [=](Index row) {
      const Standardized<T> unit(x + row * length, length, eps);
      layout.each_element(row * length, row % layout.groups * layout.channels, layout.channels,
                          [=](Index at, Index c) { y[at] = unit(x[at]) * w[c] + b[c]; });
    });
  });
}

void group_norm_gradient(const py::buffer& input_, const Optional& weight, const py::buffer& grad_,
                         const std::array<py::buffer, 3>& found, const Sizes& sizes, double eps) {
  const Array input(input_), grad(grad_), input_grad(found[0], true);
  const Layout layout(sizes, input, grad);
  require(input_grad.size() == input.size(), "the sizes differ");
  for_floats(input, [&](auto zero) {
    using T = decltype(zero);
    const auto weights = layout.read<T>(weight, 1);
    std::vector<double> weight_grad(weights.size()), bias_grad(weights.size());
    const T *x = input.data<T>(), *w = weights.data(), *dy = grad.data<T>();
    T* dx = input_grad.data<T>();
    double *dw = weight_grad.data(), *db = bias_grad.data();
    const Index count = layout.channels, length = count * layout.span;
    for_each(layout.batch * layout.groups, [=](Index row) {
      const Index start = row * length, first = row % layout.groups * count;
      const Standardized<T> unit(x + start, length, eps);
      layout.add_by_channel(start, first, count, db, [=](Index at, Index) { return dy[at]; });
      layout.add_by_channel(start, first, count, dw,
                            [=](Index at, Index) { return dy[at] * unit(x[at]); });
      layout.each_element(start, first, count, [=](Index at, Index c) { dx[at] = dy[at] * w[c]; });
      const T* own = x + start;
      T* g = dx + start;
      const T mean = sum(length, [=](Index at) { return g[at]; }) / length;
      const T along = sum(length, [=](Index at) { return g[at] * unit(own[at]); }) / length;
      independently(length, [=](Index at) {
        g[at] = (g[at] - mean - unit(own[at]) * along) * unit.inverse_deviation;
      });
    });
    layout.write<T>(weight_grad, found[1]);
    layout.write<T>(bias_grad, found[2]);
  });
}

Layout batch_layout(const Sizes& sizes, const Array& input, const Array& other) {
  require(sizes[2] == 1, "batch normalization has one channel in each group");
  return {sizes, input, other};
}

// Writes the mean and the biased variance of each channel.
void batch_statistics(const py::buffer& input_, const py::buffer& mean, const py::buffer& variance,
                      const Sizes& sizes) {
  const Array input(input_);
  const Layout layout = batch_layout(sizes, input, input);
  for_floats(input, [&](auto zero) {
    using T = decltype(zero);
    const T* x = input.data<T>();
    const Index count = layout.batch * layout.span;
    std::vector<T> centres(layout.groups);
    T* m = centres.data();
    for (Index c = 0; c < layout.groups; ++c) m[c] = origin(x[c * layout.span]);
    auto means = layout.batch_totals([=](Index at, Index c) { return x[at] - m[c]; });
    for (Index c = 0; c < layout.groups; ++c) m[c] = means[c] = m[c] + means[c] / count;
    auto squares =
        layout.batch_totals([=](Index at, Index c) { return (x[at] - m[c]) * (x[at] - m[c]); });
    for (double& square : squares) square /= count;
    layout.write<T>(means, mean);
    layout.write<T>(squares, variance);
  });
}

void batch_norm(const py::buffer& input_, const py::buffer& mean, const py::buffer& variance,
                const Optional& weight, const Optional& bias, const py::buffer& result_,
                const Sizes& sizes, double eps) {
  const Array input(input_), result(result_, true);
  const Layout layout = batch_layout(sizes, input, result);
  for_floats(input, [&](auto zero) {
    using T = decltype(zero);
    auto means = layout.read<T>(mean, 0), variances = layout.read<T>(variance, 1);
    auto factors = layout.read<T>(weight, 1), biases = layout.read<T>(bias, 0);
    for (Index c = 0; c < layout.groups; ++c) factors[c] /= std::sqrt(T(variances[c] + eps));
    const T *x = input.data<T>(), *m = means.data(), *w = factors.data(), *b = biases.data();
    T* y = result.data<T>();
    py::gil_scoped_release unlocked;
    layout.each_in_batch([=](Index at, Index c) { y[at] = (x[at] - m[c]) * w[c] + b[c]; });
  });
}

// With `training`, the statistics are the input's own, so a gradient passes through them too.
void batch_norm_gradient(const py::buffer& input_, const py::buffer& mean,
                         const py::buffer& variance, const Optional& weight,
                         const py::buffer& grad_, const std::array<py::buffer, 3>& found,
                         const Sizes& sizes, double eps, bool training) {
  const Array input(input_), grad(grad_), input_grad(found[0], true);
  const Layout layout = batch_layout(sizes, input, grad);
  require(input_grad.size() == input.size(), "the sizes differ");
  for_floats(input, [&](auto zero) {
    using T = decltype(zero);
    auto means = layout.read<T>(mean, 0), variances = layout.read<T>(variance, 1);
    std::vector<T> factors = layout.read<T>(weight, 1), shifts(layout.groups), slopes = shifts;
    const T *x = input.data<T>(), *dy = grad.data<T>(), *m = means.data();
    T *dx = input_grad.data<T>(), *w = factors.data(), *shift = shifts.data(),
      *slope = slopes.data();
    auto db = layout.batch_totals([=](Index at, Index) { return dy[at]; });
    auto dw = layout.batch_totals([=](Index at, Index c) { return dy[at] * (x[at] - m[c]); });
    for (Index c = 0, count = layout.batch * layout.span; c < layout.groups; ++c) {
      const double inverse = 1 / std::sqrt(variances[c] + eps);
      w[c] *= inverse, dw[c] *= inverse;
      shift[c] = db[c] / count, slope[c] = dw[c] * inverse / count;
    }
    if (training) {
      layout.each_in_batch([=](Index at, Index c) {
        dx[at] = (dy[at] - shift[c] - (x[at] - m[c]) * slope[c]) * w[c];
      });
    } else {
      layout.each_in_batch([=](Index at, Index c) { dx[at] = dy[at] * w[c]; });
    }
    layout.write<T>(dw, found[1]);
    layout.write<T>(db, found[2]);
  });
}

}  // namespace

void add_normalization(py::module_& module) {
  module.def("group_norm", group_norm);
  module.def("group_norm_gradient", group_norm_gradient);
  module.def("batch_statistics", batch_statistics);
  module.def("batch_norm", batch_norm);
  module.def("batch_norm_gradient", batch_norm_gradient);
}

}  // namespace tensorcompat::cpu
