// Layers that are built on matrix products: linear, attention and recurrence.
#include "shapes/rules.h"
#include "shapes/sizes.h"

namespace tensorcompat::shapes {
namespace {

// Checks that `added` broadcasts to `shape` without enlarging it, and learns from it what it can.
void add_into(Shape& shape, const Shape& added, const char* what) {
  const int first = shape.size() - added.size();
  for (int axis = 0; axis < added.size(); ++axis) {
    const Dim& size = added[axis];
    if (first < 0 || (size != 1 && !can_equal(size, shape[first + axis]))) {
      fail(Fault::kValue, what, " ", added, " does not broadcast to ", shape);
    }
    if (is_known(size) && never_equal(size, 1)) unify(shape[first + axis], size);
  }
}

// Each head of the key or value serves a group of the query's.
Shape with_heads_of(const MetaTensor& query, const MetaTensor& shared) {
  const Dim &heads = from_end(query.shape, 3), &groups = from_end(shared.shape, 3);
  if (query.rank() < 3 || shared.rank() < 3 ||
      (is_known(groups) && heads != groups && (groups == 0 || never_divides(groups, heads)))) {
    fail(Fault::kValue, "the heads at axis -3 of the query ", query.shape,
         " must be a multiple of those of ", shared.shape);
  }
  return splice(shared.shape, shared.rank() - 3, shared.rank() - 2, {heads});
}

// Checks the weights of a recurrent network, in the order of torch.nn.LSTM's parameters.
void check_weights(const MetaTensor& x, const Tensors& weights, const Recurrence& recurrence,
                   Dim& hidden, Dim& output, bool may_project) {
  const int64_t directions = 1 + recurrence.bidirectional, usual = 2 + 2 * recurrence.has_biases;
  const int64_t given = static_cast<int64_t>(weights.size());
  const Dim cells = Dim(recurrence.layers) * directions;
  const bool projects = may_project && cells * (usual + 1) == given;
  if (!projects && cells * usual != given) {
    fail(Fault::kValue, "there must be ", cells * usual, " weights, not ", given);
  }
  if (!projects && !unify(hidden, output)) {
    fail(Fault::kValue, "the states have ", output, " and ", hidden, " features");
  }
  if (!projects) output = hidden;
  int64_t position = 0;
  const auto expect = [&](Shape shape) {
    const MetaTensor& weight = weights[position];
    same_type(x, weight);
    if (!std::equal(shape.begin(), shape.begin() + shape.size(), weight.shape.begin(),
                    weight.shape.end(), can_equal)) {
      fail(Fault::kValue, "weight ", position, " must have the shape ", shape, " for the input ",
           x.shape, ", not ", weight.shape);
    }
    ++position;
  };
  const Dim rows = multiply(hidden, recurrence.gates);
  for (int64_t cell = 0; cell < cells.value(); ++cell) {
    expect({rows, cell < directions ? x.shape[2] : multiply(output, directions)});
    expect({rows, output});
    for (int bias = 0; bias < 2 * recurrence.has_biases; ++bias) expect({rows});
    if (projects) expect({output, hidden});
  }
}

}  // namespace

MetaTensor linear(const MetaTensor& x, const MetaTensor& weight, const OptionalTensor& bias) {
  const auto refuse = [&](const auto&... cause) {
    fail(Fault::kValue, "cannot apply the weight ", weight.shape, " to ", x.shape, ": ", cause...);
  };
  if (x.rank() == 0) refuse("the input needs at least one axis");
  if (weight.rank() != 1 && weight.rank() != 2) refuse("the weight must be [outputs, inputs]");
  const Dim &given = from_end(x.shape, 1), &taken = from_end(weight.shape, 1);
  if (!can_equal(given, taken)) {
    refuse("axis ", x.rank() - 1, " has size ", given, ", but the weight takes ", taken);
  }
  MetaTensor result{same_type(x, weight), {x.shape.begin(), x.shape.end() - 1}};
  if (weight.rank() == 2) result.shape.push_back(weight.shape[0]);
  if (bias) {
    same_type(x, *bias);
    add_into(result.shape, bias->shape, "the bias");
  }
  return result;
}

MetaTensor attention(const MetaTensor& query, const MetaTensor& key, const MetaTensor& value,
                     const OptionalTensor& mask, bool grouped) {
  const auto refuse = [&](const auto&... cause) {
    fail(Fault::kValue, "the query ", query.shape, ", key ", key.shape, " and value ", value.shape,
         " do not fit: ", cause...);
  };
  if (std::min({query.rank(), key.rank(), value.rank()}) < 2) refuse("each needs two axes");
  if (!can_equal(from_end(query.shape, 1), from_end(key.shape, 1))) {
    refuse("at axis -1 the query has ", from_end(query.shape, 1), " and the key ",
           from_end(key.shape, 1));
  }
  Dim length = from_end(key.shape, 2);
  if (!unify(length, from_end(value.shape, 2))) {
    refuse("at axis -2 the key has ", length, " and the value ", from_end(value.shape, 2));
  }
  same_type(query, key);
  const DType dtype = floating(same_type(query, value));
  Shape scores = broadcast_batches(query.shape, grouped ? with_heads_of(query, key) : key.shape);
  scores.push_back(from_end(query.shape, 2));
  scores.push_back(length);
  if (mask) {
    if (mask->dtype != DType::kBool && mask->dtype != DType::kFloat32 && mask->dtype != dtype) {
      fail(Fault::kType, "the mask must be bool, float32 or ", dtype, ", not ", mask->dtype);
    }
    add_into(scores, mask->shape, "the mask");
  }
  Shape shape = broadcast_batches(scores, grouped ? with_heads_of(query, value) : value.shape);
  shape.push_back(from_end(scores, 2));
  shape.push_back(from_end(value.shape, 1));
  return {dtype, std::move(shape)};
}

Tensors recurrent(const MetaTensor& x, Tensors states, const Tensors& weights,
                  const Recurrence& recurrence) {
  const bool is_lstm = recurrence.gates == 4;
  const int batch_axis = recurrence.batch_first ? 0 : 1, directions = 1 + recurrence.bidirectional;
  if (recurrence.layers < 1) fail(Fault::kValue, "there must be at least one layer");
  if (is_lstm && states.size() != 2) fail(Fault::kValue, "there must be two states, h and c");
  if (x.rank() != 3 || x.shape[1 - batch_axis] == 0) {
    fail(Fault::kValue, "the input must have rank 3 and at least one step, not ", x.shape);
  }
  MetaTensor output{floating(x.dtype), x.shape};
  Dim cells = Dim(recurrence.layers) * directions, &batch = output.shape[batch_axis];
  for (const MetaTensor& state : states) {
    same_type(x, state);
    if (state.rank() != 3 || !unify(cells, state.shape[0]) || !unify(batch, state.shape[1])) {
      fail(Fault::kValue, "a state for the input ", x.shape, " must be [", cells, ", ", batch,
           ", features], not ", state.shape);
    }
  }
  Dim hidden = states.back().shape[2], features = states.front().shape[2];
  check_weights(x, weights, recurrence, hidden, features, is_lstm);
  states.back().shape = {cells, batch, hidden};
  states.front().shape = {cells, batch, features};
  output.shape[2] = multiply(features, directions);
  states.insert(states.begin(), std::move(output));
  return states;
}

}  // namespace tensorcompat::shapes
