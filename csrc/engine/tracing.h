// torch.compile and Paddle's to_static take over every new Python frame, through the interpreter's
// frame-evaluation hook. They must not get the planner's: neither can compile it.
#pragma once

#include <Python.h>

namespace tensorcompat::engine {

inline _PyFrameEvalFunction frame_hook() {
  _PyFrameEvalFunction hook = _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get());
  return hook == _PyEval_EvalFrameDefault ? nullptr : hook;
}

// Sets the hook aside for a scope. Other threads' frames then run uncompiled, which is harmless.
class Untraced {
 public:
  Untraced() : hook_(frame_hook()) {
    if (hook_) install(_PyEval_EvalFrameDefault);
  }
  Untraced(const Untraced&) = delete;
  Untraced& operator=(const Untraced&) = delete;
  ~Untraced() {
    if (hook_ && !frame_hook()) install(hook_);
  }

 private:
  static void install(_PyFrameEvalFunction hook) {
    _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), hook);
  }
  _PyFrameEvalFunction hook_;
};

}  // namespace tensorcompat::engine
