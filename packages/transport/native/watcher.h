// Tells of a readable descriptor through Node's event loop, with no thread.
#pragma once
#include <uv.h>

#include <functional>

#include "support.h"

class Watcher {
 public:
  Watcher(Napi::Env env, int descriptor, std::function<void()> onReadable)
      : state(new State{{}, std::move(onReadable)}) {
    uv_loop_t* loop;
    napi_get_uv_event_loop(env, &loop);
    // This also makes the descriptor non-blocking, so that a read with nothing waiting returns.
    if (int failure = uv_poll_init(loop, &state->poll, descriptor)) {
      delete state;
      throw VerbsError("uv_poll_init", -failure);
    }
    state->poll.data = state;
    uv_poll_start(&state->poll, UV_READABLE, [](uv_poll_t* poll, int, int) {
      static_cast<State*>(poll->data)->onReadable();
    });
    keepAlive(false);
  }

  Watcher(const Watcher&) = delete;

  // The loop frees the state on its next turn, so a watcher may be destroyed from inside its own callback.
  ~Watcher() {
    uv_close(handle(), [](uv_handle_t* closed) { delete static_cast<State*>(closed->data); });
  }

  void keepAlive(bool wanted) { wanted ? uv_ref(handle()) : uv_unref(handle()); }

 private:
  struct State {
    uv_poll_t poll;
    std::function<void()> onReadable;
  };

  uv_handle_t* handle() { return reinterpret_cast<uv_handle_t*>(&state->poll); }

  State* state;
};
