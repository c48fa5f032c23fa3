#include "engine/plan_cache.h"

#include <new>

#include "engine/internals.h"
#include "lock.h"

namespace tensorcompat::engine {
namespace {

// The keywords as exact strings, so that no subclass's __eq__ or __hash__ has a say in a plan.
Ref exact_names(PyObject* kwnames) {
  Py_ssize_t size = kwnames ? PyTuple_GET_SIZE(kwnames) : 0;
  bool exact = kwnames != nullptr;
  for (Py_ssize_t i = 0; i < size; ++i) exact &= PyUnicode_CheckExact(PyTuple_GET_ITEM(kwnames, i));
  if (exact) return Ref::borrow(kwnames);
  Ref names(PyTuple_New(size));
  for (Py_ssize_t i = 0; names && i < size; ++i) {
    PyObject* name = PyUnicode_FromObject(PyTuple_GET_ITEM(kwnames, i));
    if (!name) return Ref();
    PyTuple_SET_ITEM(names.get(), i, name);
  }
  return names;
}

bool equal_names(PyObject* left, PyObject* right) {
  Py_ssize_t size = PyTuple_GET_SIZE(left);
  if (size != PyTuple_GET_SIZE(right)) return false;
  for (Py_ssize_t i = 0; i < size; ++i) {
    if (PyUnicode_Compare(PyTuple_GET_ITEM(left, i), PyTuple_GET_ITEM(right, i))) return false;
  }
  return true;
}

// The answers that lead from the root of the tree down to `slot`, as a tuple of bools.
Ref answers_up_to(const Shape* shape, const Slot* slot) {
  struct Place {
    const Slot* slot;
    Py_ssize_t depth;
    bool answer;
  };
  std::vector<Place> pending{{&shape->root, 0, false}};
  std::vector<bool> path;  // its first item stands for the root
  while (!pending.empty()) {
    Place place = pending.back();
    pending.pop_back();
    path.resize(static_cast<size_t>(place.depth));
    path.push_back(place.answer);
    if (place.slot == slot) break;
    if (const Reply* reply = place.slot->load(std::memory_order_acquire)) {
      for (bool answer : {false, true}) {
        pending.push_back({&reply->next[answer], place.depth + 1, answer});
      }
    }
  }
  Ref answers(PyTuple_New(static_cast<Py_ssize_t>(path.size()) - 1));
  for (size_t i = 1; answers && i < path.size(); ++i) {
    PyTuple_SET_ITEM(answers.get(), static_cast<Py_ssize_t>(i) - 1, PyBool_FromLong(path[i]));
  }
  return answers;
}

}  // namespace

void ShapeRef::destroy(Shape* shape) { delete shape; }

// Releasing a reply may run Python code, so throughout, whatever is dropped outlives the lock.

ShapeRef PlanCache::obtain(PyObject* owner, Py_ssize_t positionals, PyObject* kwnames) try {
  Ref names = exact_names(kwnames);
  if (!names) return ShapeRef();
  Py_ssize_t named = PyTuple_GET_SIZE(names.get());
  std::vector<Entry> dropped;
  ObjectLock lock(owner);
  if (load_ >= kMaxReplies) {
    dropped.swap(entries_);
    load_ = 0;
  }
  for (const Entry& entry : entries_) {
    if (entry.positionals == positionals && equal_names(entry.shape->keywords.get(), names.get())) {
      return ShapeRef(entry.shape.get());
    }
  }
  ShapeRef shape(new Shape{positionals, names, {nullptr}, {}});
  if (positionals + named <= kMaxValues) {
    entries_.push_back({positionals, named ? names.get() : nullptr, ShapeRef(shape.get())});
    ++load_;
  }
  return shape;
} catch (const std::bad_alloc&) {
  PyErr_NoMemory();
  return ShapeRef();
}

Reply* PlanCache::learn(PyObject* owner, PyObject* planner, const Callee& target, Shape* shape,
                        Slot* slot) try {
  Ref answers = answers_up_to(shape, slot);
  if (!answers) return nullptr;
  PyObject* keywords = shape->keywords.get();
  Untraced untraced;
  Ref spec(PyObject_CallFunction(planner, "nOO", shape->positionals, keywords, answers.get()));
  if (!spec) return nullptr;
  auto reply =
      Reply::read(std::move(spec), target, shape->positionals + PyTuple_GET_SIZE(keywords));
  if (!reply) return nullptr;
  if (slot == &shape->root && shape->positionals < kCounts && PyTuple_GET_SIZE(keywords) == 0 &&
      reply->passes_all_by_position(target)) {
    untouched_.fetch_or(std::uint32_t{1} << shape->positionals, std::memory_order_relaxed);
  }

  ObjectLock lock(owner);
  if (Reply* earlier = slot->load(std::memory_order_acquire)) return earlier;
  shape->replies.push_back(std::move(reply));
  ++load_;
  slot->store(shape->replies.back().get(), std::memory_order_release);
  return shape->replies.back().get();
} catch (const std::bad_alloc&) {
  PyErr_NoMemory();
  return nullptr;
}

int PlanCache::traverse(visitproc visit, void* arg) const {
  for (const Entry& entry : entries_) {
    for (const auto& reply : entry.shape->replies) Py_VISIT(reply->spec());
  }
  return 0;
}

void PlanCache::clear() {
  std::vector<Entry> dropped;
  dropped.swap(entries_);
  load_ = 0;
}

}  // namespace tensorcompat::engine
