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

// A Question or a Plan for calls of one shape. It owns the Python reply, which is tuples all the
// way down, and borrows everything else from that.
class Reply {
 public:
  // Compiles `spec` for calls with `size` values. Returns null with an error set if it is not
  // valid.
  static std::unique_ptr<Reply> read(Ref spec, Py_ssize_t size);

  PyObject* spec() const { return spec_.get(); }
  bool is_question() const { return !checks_.empty(); }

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
  PyObject* run(const Callee& target, PyObject* const* values, size_t nargsf) const {
    if (!in_place_) return rearrange(target, values);
    return target(values, call_.positionals | (nargsf & PY_VECTORCALL_ARGUMENTS_OFFSET),
                  call_.kwnames);
  }

  // What follows each answer to the question, once that is known. The Shape owns them.
  std::atomic<Reply*> next[2] = {nullptr, nullptr};

 private:
  struct Check {
    Py_ssize_t start, stop;
    Guard guard;
  };
  struct Operand {
    PyObject* constant;  // if null, `index` counts through the values and then the results
    Py_ssize_t index;
  };
  struct Call {
    Callee function{};  // empty for a step that makes a list, and for the final call
    std::vector<Operand> operands;
    size_t positionals = 0;
    PyObject* kwnames = nullptr;
  };

  bool read_question(PyObject* checks);
  bool read_plan();
  bool read_call(PyObject* operands, PyObject* keywords, Call& call);
  PyObject* rearrange(const Callee& target, PyObject* const* values) const;
  bool warn() const;

  std::vector<Check> checks_;
  bool in_place_ = false;  // nothing to do but to call, with the values where they are
  Call call_;
  std::vector<Call> steps_;
  PyObject* warnings_ = nullptr;
  Py_ssize_t size_ = 0;
  size_t widest_ = 0;  // the most operands in any one call
  Ref spec_;
};

}  // namespace tensorcompat::engine
