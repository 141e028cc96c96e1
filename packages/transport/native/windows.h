// Type 1 memory windows. Unlike type 2 they serve every queue pair of a domain, which queue cycling needs.
#pragma once
#include <infiniband/verbs.h>

#include <chrono>

#include "support.h"

// An adapter takes microseconds. This allows for a software device on a busy machine.
constexpr std::chrono::seconds BIND_TIMEOUT{2};

// Binding is work for a queue pair. This one has no other, so the next completion is the binding's.
inline uint32_t bindAndWait(ibv_qp* qp, ibv_mw* window, ibv_mr* region, uint64_t offset, uint64_t length) {
  ibv_mw_bind bind{};
  bind.send_flags = IBV_SEND_SIGNALED;
  bind.bind_info = {region, reinterpret_cast<uintptr_t>(region->addr) + offset, length, IBV_ACCESS_REMOTE_WRITE};
  check("ibv_bind_mw", ibv_bind_mw(qp, window, &bind));
  auto deadline = std::chrono::steady_clock::now() + BIND_TIMEOUT;
  ibv_wc completion{};
  int found;
  while ((found = ibv_poll_cq(qp->send_cq, 1, &completion)) == 0) {
    if (std::chrono::steady_clock::now() > deadline) throw VerbsError("ibv_bind_mw", ETIMEDOUT);
  }
  if (found < 0 || completion.status != IBV_WC_SUCCESS) throw VerbsError("ibv_bind_mw", EIO);
  return window->rkey;
}
