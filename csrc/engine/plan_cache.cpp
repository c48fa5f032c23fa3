#include "engine/plan_cache.h"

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

}  // namespace

void ShapeRef::destroy(Shape* shape) { delete shape; }

// Releasing a reply may run Python code, so throughout, whatever is dropped outlives the lock.

ShapeRef PlanCache::obtain(PyObject* owner, Py_ssize_t positionals, PyObject* kwnames) {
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
}

Reply* PlanCache::attach(PyObject* owner, Shape* shape, std::atomic<Reply*>& slot,
                         std::unique_ptr<Reply> reply) {
  ObjectLock lock(owner);
  if (Reply* earlier = slot.load(std::memory_order_acquire)) return earlier;
  shape->replies.push_back(std::move(reply));
  ++load_;
  slot.store(shape->replies.back().get(), std::memory_order_release);
  return shape->replies.back().get();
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
