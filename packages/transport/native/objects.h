// The verbs objects of one device, by handle. JavaScript never holds a pointer, so a stale handle is only an error.
#pragma once
#include <infiniband/verbs.h>

#include <map>
#include <variant>

#include "support.h"

class Objects {
 public:
  using Handle = uintptr_t;

  ~Objects() { clear(); }

  // The handle that the next object will get, for its `context` field, by which events name it.
  void* nextContext() const { return reinterpret_cast<void*>(next); }

  // `memory` is kept from the garbage collector for as long as the device can reach it.
  template <typename T>
  Handle add(T* object, Napi::ObjectReference memory = {}) {
    entries.emplace(next, Entry{object, std::move(memory)});
    return next++;
  }

  template <typename T>
  T* get(Napi::Value handle) const {
    auto found = entries.find(handle.As<Napi::Number>().Int64Value());
    if (found == entries.end() || !std::holds_alternative<T*>(found->second.object)) throw VerbsError("handle", EBADF);
    return std::get<T*>(found->second.object);
  }

  // If the device refuses, the entry stays, and with it any memory that the device may still write to.
  void destroy(Handle handle) {
    auto found = entries.find(handle);
    if (found == entries.end()) return;
    check("destroying a verbs object", release(found->second));
    entries.erase(found);
  }

  // Newest first: an object is younger than those that it is made from. But a window may hold a younger region.
  void clear() {
    for (auto entry = entries.begin(); entry != entries.end();) {
      bool isFreed = std::holds_alternative<ibv_mw*>(entry->second.object) && release(entry->second) == 0;
      entry = isFreed ? entries.erase(entry) : std::next(entry);
    }
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      if (release(entry->second) != 0) entry->second.memory.SuppressDestruct();
    }
    entries.clear();
  }

 private:
  struct Entry {
    std::variant<ibv_pd*, ibv_mr*, ibv_mw*, ibv_cq*, ibv_srq*, ibv_qp*> object;
    Napi::ObjectReference memory;
  };

  struct Release {
    int operator()(ibv_pd* pd) const { return ibv_dealloc_pd(pd); }
    int operator()(ibv_mr* mr) const { return ibv_dereg_mr(mr); }
    int operator()(ibv_mw* mw) const { return ibv_dealloc_mw(mw); }
    int operator()(ibv_cq* cq) const { return ibv_destroy_cq(cq); }
    int operator()(ibv_srq* srq) const { return ibv_destroy_srq(srq); }
    int operator()(ibv_qp* qp) const { return ibv_destroy_qp(qp); }
  };

  static int release(const Entry& entry) { return std::visit(Release{}, entry.object); }

  std::map<Handle, Entry> entries;
  Handle next = 1;
};
