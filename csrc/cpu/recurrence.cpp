// The gates of a recurrent layer, through time and back. The products of matrices between the steps
// are the caller's: `multiply(step)` makes one.
#include <string>

#include "cpu/layers.h"
#include "cpu/loops.h"

namespace tensorcompat::cpu {
namespace {

namespace py = pybind11;

enum class Mode { kLstm, kGru, kTanh, kRelu };

// `gates` is (steps, batch, gates * width). `states` is (2, steps + 1, batch, width): the hidden
// states, and then the cells of an LSTM or the candidates of a GRU.
struct Layer {
  Mode mode;
  Index steps, batch, width, gate_width, per_step, per_kind;

  Layer(const std::string& name, const Array& gates, const Array& states) {
    require(gates.rank() == 3 && states.rank() == 4, "the gates or the states have another rank");
    steps = gates.shape()[0], batch = gates.shape()[1], width = states.shape()[3];
    mode = name == "LSTM"       ? Mode::kLstm
           : name == "GRU"      ? Mode::kGru
           : name == "RNN_TANH" ? Mode::kTanh
                                : Mode::kRelu;
    gate_width = width * (mode == Mode::kLstm ? 4 : mode == Mode::kGru ? 3 : 1);
    require(gates.shape()[2] == gate_width && states.shape() == Indices{2, steps + 1, batch, width},
            "the gates do not fit the states");
    per_step = batch * width, per_kind = (steps + 1) * per_step;
  }
};

// One sample's states on either side of a step, or their gradients.
template <class T>
struct States {
  T *hidden_before, *hidden, *cell_before, *cell;

  States(T* all, const Layer& layer, Index row)
      : hidden_before(all + row * layer.width),
        hidden(hidden_before + layer.per_step),
        cell_before(hidden_before + layer.per_kind),
        cell(cell_before + layer.per_step) {}
};

template <class T>
void advance(Mode mode, Index n, const T* x, T* z, States<T> s) {
  auto open = [=](Index first, Index count) {
    independently(count, [=](Index i) { z[first + i] = sigmoid(z[first + i] + x[first + i]); });
  };
  if (mode == Mode::kLstm) {
    open(0, 2 * n), open(3 * n, n);
    T *enter = z, *forget = z + n, *candidate = z + 2 * n, *emit = z + 3 * n;
    independently(n, [=](Index i) {
      candidate[i] = tanh(candidate[i] + x[2 * n + i]);
      s.cell[i] = forget[i] * s.cell_before[i] + enter[i] * candidate[i];
    });
    independently(n, [=](Index i) { s.hidden[i] = emit[i] * tanh(s.cell[i]); });
  } else if (mode == Mode::kGru) {
    open(0, 2 * n);
    const T *reset = z, *keep = z + n, *recalled = z + 2 * n;
    independently(n, [=](Index i) {
      const T candidate = s.cell[i] = tanh(x[2 * n + i] + reset[i] * recalled[i]);
      s.hidden[i] = candidate + keep[i] * (s.hidden_before[i] - candidate);
    });
  } else if (mode == Mode::kTanh) {
    independently(n, [=](Index i) { s.hidden[i] = tanh(x[i] + z[i]); });
  } else {
    independently(n, [=](Index i) { s.hidden[i] = std::max(x[i] + z[i], T{0}); });
  }
}

template <class T>
void retreat(Mode mode, Index n, const T* z, States<T> s, T* z_grad, States<T> grad) {
  if (mode == Mode::kLstm) {
    independently(n, [=](Index i) {
      const T enter = z[i], forget = z[n + i], candidate = z[2 * n + i], emit = z[3 * n + i];
      const T shown = tanh(s.cell[i]), hidden = grad.hidden[i];
      const T cell = grad.cell[i] + hidden * emit * (1 - shown * shown);
      z_grad[i] = cell * candidate * enter * (1 - enter);
      z_grad[n + i] = cell * s.cell_before[i] * forget * (1 - forget);
      z_grad[2 * n + i] = cell * enter * (1 - candidate * candidate);
      z_grad[3 * n + i] = hidden * shown * emit * (1 - emit);
      grad.cell_before[i] = cell * forget;
    });
  } else if (mode == Mode::kGru) {
    independently(n, [=](Index i) {
      const T reset = z[i], keep = z[n + i], candidate = s.cell[i], hidden = grad.hidden[i];
      const T inner = grad.cell[i] = hidden * (1 - keep) * (1 - candidate * candidate);
      z_grad[i] = inner * z[2 * n + i] * reset * (1 - reset);
      z_grad[n + i] = hidden * (s.hidden_before[i] - candidate) * keep * (1 - keep);
      z_grad[2 * n + i] = inner * reset;
      grad.hidden_before[i] += hidden * keep;
    });
  } else if (mode == Mode::kTanh) {
    independently(n,
                  [=](Index i) { z_grad[i] = grad.hidden[i] * (1 - s.hidden[i] * s.hidden[i]); });
  } else {
    independently(n, [=](Index i) { z_grad[i] = s.hidden[i] <= 0 ? 0 : grad.hidden[i]; });
  }
}

// `multiply` writes a step's product of the hidden state and its weight to `gates`.
void recurrence(const std::string& mode, const py::buffer& from_input_, const py::buffer& bias_,
                const py::buffer& gates_, const py::buffer& states_, const py::function& multiply) {
  const Array from_input(from_input_), bias(bias_), gates(gates_, true), states(states_, true);
  const Layer layer(mode, gates, states);
  require(from_input.size() == gates.size() && bias.size() == layer.gate_width, "the sizes differ");
  for_floats(gates, [&](auto zero) {
    using T = decltype(zero);
    const T *x = from_input.data<T>(), *b = bias.data<T>();
    T *z = gates.data<T>(), *all = states.data<T>();
    for (Index step = 0; step < layer.steps; ++step) {
      multiply(step);
      for_each(layer.batch, [=](Index sample) {
        const Index row = step * layer.batch + sample, start = row * layer.gate_width;
        independently(layer.gate_width, [=](Index i) { z[start + i] += b[i]; });
        advance(layer.mode, layer.width, x + start, z + start, States<T>(all, layer, row));
      });
    }
  });
}

// `state_grads` starts with the gradients from outside the layer, and `multiply` adds to it the
// product of a step's `gate_grads` and the weight. For a GRU, the place of the cells' gradients
// gets that of the input's term in the candidate.
void recurrence_gradient(const std::string& mode, const py::buffer& gates_,
                         const py::buffer& states_, const py::buffer& gate_grads_,
                         const py::buffer& state_grads_, const py::function& multiply) {
  const Array gates(gates_), states(states_);
  const Array gate_grads(gate_grads_, true), state_grads(state_grads_, true);
  const Layer layer(mode, gates, states);
  require(gate_grads.size() == gates.size() && state_grads.size() == states.size(),
          "the sizes differ");
  for_floats(gates, [&](auto zero) {
    using T = decltype(zero);
    T *z = gates.data<T>(), *z_grad = gate_grads.data<T>();
    T *all = states.data<T>(), *grads = state_grads.data<T>();
    for (Index step = layer.steps - 1; step >= 0; --step) {
      for_each(layer.batch, [=](Index sample) {
        const Index row = step * layer.batch + sample, start = row * layer.gate_width;
        retreat(layer.mode, layer.width, z + start, States<T>(all, layer, row), z_grad + start,
                States<T>(grads, layer, row));
      });
      multiply(step);
    }
  });
}

}  // namespace

void add_recurrence(py::module_& module) {
  module.def("recurrence", recurrence);
  module.def("recurrence_gradient", recurrence_gradient);
}

}  // namespace tensorcompat::cpu
