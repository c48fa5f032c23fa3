// The planner's replies in compiled form: the counterpart of _engine/plan.py.
#pragma once

#include <Python.h>

#include <atomic>
#include <memory>
#include <vector>

#include "engine/guard.h"
#include "ref.h"

namespace tensorcompat::engine {

// A callable, with the quickest way to call it.
struct Callee {
  static Callee of(PyObject* callable);

  PyObject* operator()(PyObject* const* args, size_t nargsf, PyObject* kwnames) const {
    return call(callable, args, nargsf, kwnames);
  }

  PyObject* callable;
  vectorcallfunc call;
};

class Reply;
using Slot = std::atomic<Reply*>;  // empty until the planner has been asked

// A Question or a Plan for calls of one shape. It owns the Python reply, which is tuples all the
// way down, and borrows everything else from that.
class Reply {
 public:
  // Compiles `spec` for calls of `target` with `size` values. Returns null with an error set if it
  // is not valid. The target must outlive the reply's use.
  static std::unique_ptr<Reply> read(Ref spec, const Callee& target, Py_ssize_t size);

  PyObject* spec() const { return spec_.get(); }
  bool is_question() const { return kind_ == kQuestion; }

  bool calls_python() const { return calls_python_; }  // a converter or a predicate
  bool passes_all_by_position(const Callee& target) const {
    return kind_ == kInPlace && !call_.kwnames && call_.function.callable == target.callable;
  }

  // Answers the question: 1, 0, or -1 with an error set.
  int answer(PyObject* const* values) const {
    for (const Check& check : checks_) {
      for (Py_ssize_t i = check.start; i < check.stop; ++i) {
        if (int holds = check.guard.holds(values[i]); holds <= 0) return holds;
      }
    }
    return 1;
  }

  // Carries out the plan. `nargsf` is the incoming call's.
  PyObject* run(PyObject* const* values, size_t nargsf) const {
    if (kind_ == kInPlace) {
      return call_.function(values, call_.positionals | (nargsf & PY_VECTORCALL_ARGUMENTS_OFFSET),
                            call_.kwnames);
    }
    if (kind_ == kShuffle) return shuffle(call_, values);
    return kind_ == kFinish ? finish(values) : compute(values);
  }

  // What follows each answer to the question, once that is known. The Shape owns them.
  Slot next[2] = {nullptr, nullptr};

 private:
  enum Kind {
    kQuestion,
    kInPlace,  // call with the values where they are
    kShuffle,  // call with a few of them, and of constants, in another order
    kFinish,   // as kShuffle, and then give the result to one finisher
    kCompute,  // anything else
  };
  static constexpr size_t kFewOperands = 15;

  struct Check {
    Py_ssize_t start, stop;
    Guard guard;
  };
  struct Operand {
    PyObject* constant;  // if null, `index` counts through the values and then the results
    Py_ssize_t index;
  };
  struct Call {
    Callee function{};  // empty for a step that makes a list
    std::vector<Operand> operands;
    size_t positionals = 0;
    PyObject* kwnames = nullptr;
  };

  bool read_question(PyObject* checks);
  bool read_plan();
  bool read_steps(PyObject* steps, Py_ssize_t& known, std::vector<Call>& calls);
  bool read_call(PyObject* operands, PyObject* keywords, Py_ssize_t known, Call& call);
  static PyObject* shuffle(const Call& call, PyObject* const* values);
  PyObject* finish(PyObject* const* values) const;
  PyObject* compute(PyObject* const* values) const;
  bool warn() const;

  Kind kind_ = kQuestion;
  bool calls_python_ = false;
  std::vector<Check> checks_;
  Call call_;
  std::vector<Call> steps_;
  std::vector<Call> finishers_;
  PyObject* warnings_ = nullptr;
  Py_ssize_t size_ = 0;
  size_t widest_ = 0;  // the most operands in any one call
  Ref spec_;
};

}  // namespace tensorcompat::engine
