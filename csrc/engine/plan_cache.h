// An adapter's bounded store of what its planner has said.
#pragma once

#include <Python.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "engine/plan.h"
#include "ref.h"

namespace tensorcompat::engine {

// The tree of replies for one count of positionals and one tuple of keywords. It only grows.
struct Shape {
  Py_ssize_t positionals;
  Ref keywords;  // a tuple of exact strings
  Slot root{nullptr};
  std::vector<std::unique_ptr<Reply>> replies;
#ifdef Py_GIL_DISABLED
  std::atomic<size_t> holders{0};
#else
  size_t holders = 0;
#endif
};

// Keeps a Shape alive. A call holds one, as any Python code that it runs may empty the cache.
// Unlike std::shared_ptr, it needs no atomic operation under the GIL.
class ShapeRef {
 public:
  explicit ShapeRef(Shape* shape = nullptr) : shape_(shape) {
    if (shape_) ++shape_->holders;
  }
  ShapeRef(ShapeRef&& other) noexcept : shape_(std::exchange(other.shape_, nullptr)) {}
  ShapeRef& operator=(ShapeRef&& other) noexcept {
    std::swap(shape_, other.shape_);
    return *this;
  }
  ~ShapeRef() {
    if (shape_ && --shape_->holders == 0) destroy(shape_);
  }

  Shape* get() const { return shape_; }
  Shape* operator->() const { return shape_; }
  explicit operator bool() const { return shape_ != nullptr; }

 private:
  static void destroy(Shape* shape);
  Shape* shape_;
};

// `owner`, in each method, is the object whose lock guards the cache.
class PlanCache {
 public:
  static constexpr size_t kMaxReplies = 512;       // past this, the cache starts afresh
  static constexpr Py_ssize_t kMaxValues = 1'024;  // a longer call is planned each time

  // The shape of a call, if it is here with the very same strings. The caller holds the lock.
  Shape* find(Py_ssize_t positionals, PyObject* kwnames) const {
    for (const Entry& entry : entries_) {
      if (entry.positionals != positionals) continue;
      if (entry.kwnames == kwnames) return entry.shape.get();
      if (entry.kwnames && kwnames && identical(entry.kwnames, kwnames)) return entry.shape.get();
    }
    return nullptr;
  }

  // The shape of a call, which is added if it is new. Empty, with an error set, on failure.
  ShapeRef obtain(PyObject* owner, Py_ssize_t positionals, PyObject* kwnames);

  // Asks `planner` what belongs at an empty `slot` of `shape`. Null, with an error set, on failure.
  Reply* learn(PyObject* owner, PyObject* planner, const Callee& target, Shape* shape, Slot* slot);

  // Whether so many positionals, with no keyword, are known to go to the function as they are.
  bool is_untouched(Py_ssize_t positionals) const {
    return positionals < kCounts && (untouched_.load(std::memory_order_relaxed) >> positionals & 1);
  }

  int traverse(visitproc visit, void* arg) const;
  void clear();  // only when no call can be under way

 private:
  struct Entry {
    Py_ssize_t positionals;
    PyObject* kwnames;  // the shape's keywords, or null for none
    ShapeRef shape;
  };

  static bool identical(PyObject* left, PyObject* right) {
    Py_ssize_t size = PyTuple_GET_SIZE(left);
    if (size != PyTuple_GET_SIZE(right)) return false;
    for (Py_ssize_t i = 0; i < size; ++i) {
      if (PyTuple_GET_ITEM(left, i) != PyTuple_GET_ITEM(right, i)) return false;
    }
    return true;
  }

  static constexpr Py_ssize_t kCounts = 32;

  std::atomic<std::uint32_t> untouched_{0};  // a bit for each count of positionals
  std::vector<Entry> entries_;
  size_t load_ = 0;  // shapes and replies added since it was last empty
};

}  // namespace tensorcompat::engine
