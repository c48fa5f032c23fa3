#include "engine/plan.h"

#include <algorithm>

namespace tensorcompat::engine {
namespace {

bool invalid() {
  PyErr_SetString(PyExc_TypeError, "the planner's reply is not a valid plan or question");
  return false;
}

// For a callable that may lead back to the adapter with no Python frame to count the depth.
PyObject* call_counting_depth(PyObject* callable, PyObject* const* args, size_t nargsf,
                              PyObject* kwnames) {
  if (Py_EnterRecursiveCall(" while calling an adapted function")) return nullptr;
  PyObject* result = PyObject_Vectorcall(callable, args, nargsf, kwnames);
  Py_LeaveRecursiveCall();
  return result;
}

// Room for the results of a plan's steps, which it owns, and for the arguments of one call.
class Scratch {
 public:
  Scratch(size_t results, size_t arguments) {
    size_t size = results + 1 + arguments;
    results_ = size <= kInline ? inline_ : PyMem_New(PyObject*, size);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    while (count_) Py_DECREF(results_[--count_]);
    if (results_ != inline_) PyMem_Free(results_);
  }

  PyObject** results() const { return results_; }
  void keep(PyObject* result) { results_[count_++] = result; }

 private:
  static constexpr size_t kInline = 24;
  PyObject** results_;
  size_t count_ = 0;
  PyObject* inline_[kInline];
};

}  // namespace

Callee Callee::of(PyObject* callable) {
  // These count their own depth, and never change how they are called.
  bool direct = PyFunction_Check(callable) || PyCFunction_Check(callable) ||
                Py_IS_TYPE(callable, &PyMethodDescr_Type);
  vectorcallfunc call = direct ? PyVectorcall_Function(callable) : nullptr;
  return {callable, call ? call : call_counting_depth};
}

std::unique_ptr<Reply> Reply::read(Ref spec, const Callee& target, Py_ssize_t size) {
  auto reply = std::make_unique<Reply>();
  PyObject* fields = spec.get();
  reply->spec_ = std::move(spec);
  reply->size_ = size;
  reply->call_.function = target;
  bool valid = !PyTuple_Check(fields)          ? invalid()
               : PyTuple_GET_SIZE(fields) == 1 ? reply->read_question(PyTuple_GET_ITEM(fields, 0))
                                               : reply->read_plan();
  return valid ? std::move(reply) : nullptr;
}

bool Reply::read_question(PyObject* checks) {
  if (!PyTuple_Check(checks) || PyTuple_GET_SIZE(checks) == 0) return invalid();
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(checks); ++i) {
    PyObject* fields = PyTuple_GET_ITEM(checks, i);
    PyObject* guard;
    Check check;
    if (!PyTuple_Check(fields)) return invalid();
    if (!PyArg_ParseTuple(fields, "nnO!:Check", &check.start, &check.stop, &PyTuple_Type, &guard) ||
        !check.guard.read(guard)) {
      return false;
    }
    if (check.start < 0 || check.stop > size_) return invalid();
    calls_python_ |= check.guard.has_predicate();
    checks_.push_back(check);
  }
  return true;
}

bool Reply::read_plan() {
  PyObject *steps, *operands, *keywords, *callee = Py_None, *finishers = nullptr;
  if (!PyArg_ParseTuple(spec(), "O!O!OO|OO!:Plan", &PyTuple_Type, &steps, &PyTuple_Type, &warnings_,
                        &operands, &keywords, &callee, &PyTuple_Type, &finishers)) {
    return false;
  }
  if (PyTuple_GET_SIZE(warnings_) == 0) warnings_ = nullptr;
  if (callee != Py_None) call_.function = Callee::of(callee);
  const bool finishes = finishers && PyTuple_GET_SIZE(finishers) > 0;
  Py_ssize_t known = size_;
  if (!read_steps(steps, known, steps_)) return false;
  if (!steps_.empty() || warnings_) {
    kind_ = kCompute;
  } else {
    kind_ = finishes ? kFinish : operands == Py_None ? kInPlace : kShuffle;
  }
  if (!read_call(operands, keywords, known++, call_)) return false;
  if (finishes && !read_steps(finishers, known, finishers_)) return false;
  if (kind_ != kInPlace && (widest_ > kFewOperands || finishers_.size() > 1)) kind_ = kCompute;
  if (kind_ == kFinish && !finishers_[0].function.callable) return invalid();
  return true;
}

// `known` counts the values and results that an operand may name, and grows with each step.
bool Reply::read_steps(PyObject* steps, Py_ssize_t& known, std::vector<Call>& calls) {
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(steps); ++i) {
    PyObject* fields = PyTuple_GET_ITEM(steps, i);
    if (!PyTuple_Check(fields) || PyTuple_GET_SIZE(fields) != 3) return invalid();
    Call step;
    if (!read_call(PyTuple_GET_ITEM(fields, 1), PyTuple_GET_ITEM(fields, 2), known++, step)) {
      return false;
    }
    if (PyObject* function = PyTuple_GET_ITEM(fields, 0); function != Py_None) {
      step.function = Callee::of(function);
      calls_python_ |= PyFunction_Check(function);
    }
    calls.push_back(std::move(step));
  }
  return true;
}

bool Reply::read_call(PyObject* operands, PyObject* keywords, Py_ssize_t known, Call& call) {
  if (!PyTuple_CheckExact(keywords)) return invalid();
  Py_ssize_t count = size_;
  if (operands == Py_None) {
    for (Py_ssize_t i = 0; i < count && kind_ != kInPlace; ++i)
      call.operands.push_back({nullptr, i});
  } else {
    if (!PyTuple_Check(operands)) return invalid();
    count = PyTuple_GET_SIZE(operands);
    for (Py_ssize_t i = 0; i < count; ++i) {
      PyObject* operand = PyTuple_GET_ITEM(operands, i);
      if (PyTuple_Check(operand) && PyTuple_GET_SIZE(operand) == 1) {
        call.operands.push_back({PyTuple_GET_ITEM(operand, 0), 0});
        continue;
      }
      Py_ssize_t index = PyLong_AsSsize_t(operand);
      if (index < 0 || index >= known) return invalid();
      call.operands.push_back({nullptr, index});
    }
  }
  Py_ssize_t named = PyTuple_GET_SIZE(keywords);
  if (named > count) return invalid();
  for (Py_ssize_t i = 0; i < named; ++i) {
    if (!PyUnicode_Check(PyTuple_GET_ITEM(keywords, i))) return invalid();
  }
  call.positionals = static_cast<size_t>(count - named);
  call.kwnames = named ? keywords : nullptr;
  widest_ = std::max(widest_, call.operands.size());
  return true;
}

PyObject* Reply::shuffle(const Call& call, PyObject* const* values) {
  PyObject* slots[1 + kFewOperands];
  PyObject** next_slot = slots;
  *next_slot++ = nullptr;  // the callee may use the slot before its arguments
  for (const Operand& operand : call.operands) {
    *next_slot++ = operand.constant ? operand.constant : values[operand.index];
  }
  return call.function(slots + 1, call.positionals | PY_VECTORCALL_ARGUMENTS_OFFSET, call.kwnames);
}

PyObject* Reply::finish(PyObject* const* values) const {
  Ref result(shuffle(call_, values));
  if (!result) return nullptr;
  const Call& call = finishers_[0];
  PyObject* slots[1 + kFewOperands];
  PyObject** next_slot = slots;
  *next_slot++ = nullptr;
  for (const Operand& operand : call.operands) {
    *next_slot++ = operand.constant        ? operand.constant
                   : operand.index < size_ ? values[operand.index]
                                           : result.get();
  }
  return call.function(slots + 1, call.positionals | PY_VECTORCALL_ARGUMENTS_OFFSET, call.kwnames);
}

PyObject* Reply::compute(PyObject* const* values) const {
  const size_t count = steps_.size() + finishers_.size();
  Scratch scratch(count, widest_);
  PyObject** results = scratch.results();
  if (!results) return PyErr_NoMemory();
  PyObject** arguments = results + count + 1;  // the callee may use the slot before them
  arguments[-1] = nullptr;
  auto fetch = [&, size = size_](const Operand& operand) {
    if (operand.constant) return operand.constant;
    return operand.index < size ? values[operand.index] : results[operand.index - size];
  };
  auto invoke = [&](const Call& call) {
    std::transform(call.operands.begin(), call.operands.end(), arguments, fetch);
    return call.function(arguments, call.positionals | PY_VECTORCALL_ARGUMENTS_OFFSET,
                         call.kwnames);
  };
  auto pack = [&](const Call& call) {
    PyObject* list = PyList_New(static_cast<Py_ssize_t>(call.operands.size()));
    if (!list) return list;
    Py_ssize_t i = 0;
    for (const Operand& operand : call.operands) {
      PyList_SET_ITEM(list, i++, Py_NewRef(fetch(operand)));
    }
    return list;
  };

  for (const Call& step : steps_) {
    PyObject* result = step.function.callable ? invoke(step) : pack(step);
    if (!result) return nullptr;
    scratch.keep(result);
  }
  if (warnings_ && !warn()) return nullptr;
  PyObject* result = invoke(call_);
  for (const Call& finisher : finishers_) {
    if (!result) return nullptr;
    scratch.keep(result);
    result = finisher.function.callable ? invoke(finisher) : pack(finisher);
  }
  return result;
}

// The adapter has no frame, so the default stack level is the caller's.
bool Reply::warn() const {
  Ref module(PyImport_ImportModule("warnings"));
  Ref function(module ? PyObject_GetAttrString(module.get(), "warn") : nullptr);
  if (!function) return false;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(warnings_); ++i) {
    if (!Ref(PyObject_CallObject(function.get(), PyTuple_GET_ITEM(warnings_, i)))) return false;
  }
  return true;
}

}  // namespace tensorcompat::engine
