// A thin N-API layer over libibverbs. Policy and bookkeeping are in src/providers/ibverbs, whose addon.ts types this.
#include <sys/resource.h>

#include <cmath>
#include <optional>

#include "batches.h"
#include "device-list.h"
#include "objects.h"
#include "transitions.h"
#include "watcher.h"
#include "windows.h"

using Call = const Napi::CallbackInfo&;
using Channel = std::unique_ptr<ibv_comp_channel, decltype(&ibv_destroy_comp_channel)>;

// What an open device holds. Members are destroyed last first, which is the order that libibverbs needs.
struct OpenDevice {
  Context context;
  Channel channel{check("ibv_create_comp_channel", ibv_create_comp_channel(context.get())), ibv_destroy_comp_channel};
  Objects objects{};
  std::optional<Watcher> completions{}, events{};
};

class Device : public Napi::ObjectWrap<Device> {
 public:
  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "Device", {
        method<&Device::allocateDomain>("allocateDomain"),
        method<&Device::registerMemory>("registerMemory"),
        method<&Device::allocateWindow>("allocateWindow"),
        method<&Device::bindWindow>("bindWindow"),
        method<&Device::createCq>("createCq"),
        method<&Device::createSrq>("createSrq"),
        method<&Device::createQp>("createQp"),
        method<&Device::modifyQp>("modifyQp"),
        method<&Device::hasFailed>("hasFailed"),
        method<&Device::armSrq>("armSrq"),
        method<&Device::postSend>("postSend"),
        method<&Device::postReceive>("postReceive"),
        method<&Device::postSharedReceive>("postSharedReceive"),
        method<&Device::poll>("poll"),
        method<&Device::destroy>("destroy"),
        method<&Device::keepAlive>("keepAlive"),
        method<&Device::close>("close"),
    });
  }

  // (name, onCompletions, onEvent)
  explicit Device(Call call) : ObjectWrap(call), asyncContext(call.Env(), "rayfabric:verbs") {
    onCompletions = Napi::Persistent(call[1].As<Napi::Function>());
    onEvent = Napi::Persistent(call[2].As<Napi::Function>());
    translateErrors(Env(), [&] {
      open.reset(new OpenDevice{openContext(call[0].As<Napi::String>())});
      open->completions.emplace(Env(), open->channel->fd, [this] { readCompletionEvent(); });
      open->events.emplace(Env(), open->context->async_fd, [this] { readAsyncEvent(); });
      return Env().Undefined();
    });
    // Like a socket, an open device is not garbage. When its thread ends, the hook stops it before memory is freed.
    Ref();
    napi_add_env_cleanup_hook(Env(), shutDown, this);
  }

 private:
  template <Napi::Value (Device::*body)(Call)>
  static PropertyDescriptor method(const char* name) {
    return InstanceMethod<&Device::guarded<body>>(name);
  }

  template <Napi::Value (Device::*body)(Call)>
  Napi::Value guarded(Call call) {
    return translateErrors(Env(), [&] {
      if (!open) throw VerbsError("device", EBADF);
      return (this->*body)(call);
    });
  }

  template <typename T>
  T* get(Napi::Value handle) { return open->objects.get<T>(handle); }

  Napi::Value number(double value) { return Napi::Number::New(Env(), value); }

  Napi::Value allocateDomain(Call) {
    return number(open->objects.add(check("ibv_alloc_pd", ibv_alloc_pd(open->context.get()))));
  }

  Napi::Value registerMemory(Call call) {
    Napi::Uint8Array bytes = call[1].As<Napi::Uint8Array>();
    ibv_mr* mr = check("ibv_reg_mr", ibv_reg_mr(get<ibv_pd>(call[0]), bytes.Data(), bytes.ByteLength(), u32(call[2])));
    Napi::Object region = Napi::Object::New(Env());
    region["handle"] = open->objects.add(mr, Napi::Persistent(bytes.As<Napi::Object>()));
    region["address"] = reinterpret_cast<uintptr_t>(mr->addr);
    region["lkey"] = mr->lkey;
    region["rkey"] = mr->rkey;
    return region;
  }

  Napi::Value allocateWindow(Call call) {
    return number(open->objects.add(check("ibv_alloc_mw", ibv_alloc_mw(get<ibv_pd>(call[0]), IBV_MW_TYPE_1))));
  }

  Napi::Value bindWindow(Call call) {
    uint64_t offset = call[3].As<Napi::Number>().Int64Value(), length = call[4].As<Napi::Number>().Int64Value();
    return number(bindAndWait(get<ibv_qp>(call[0]), get<ibv_mw>(call[1]), get<ibv_mr>(call[2]), offset, length));
  }

  Napi::Value createCq(Call call) {
    ibv_cq* cq = ibv_create_cq(open->context.get(), u32(call[0]), open->objects.nextContext(), open->channel.get(), 0);
    Napi::Object queue = Napi::Object::New(Env());
    queue["handle"] = open->objects.add(check("ibv_create_cq", cq));
    queue["depth"] = cq->cqe;
    if (call[1].ToBoolean()) check("ibv_req_notify_cq", ibv_req_notify_cq(cq, 0));
    return queue;
  }

  Napi::Value createSrq(Call call) {
    ibv_srq_init_attr attributes{open->objects.nextContext(), {u32(call[1]), u32(call[2]), 0}};
    return number(open->objects.add(check("ibv_create_srq", ibv_create_srq(get<ibv_pd>(call[0]), &attributes))));
  }

  Napi::Value createQp(Call call) {
    Napi::Object options = call[1].As<Napi::Object>();
    ibv_qp_init_attr attributes{};
    attributes.qp_context = open->objects.nextContext();
    attributes.qp_type = IBV_QPT_RC;
    attributes.send_cq = get<ibv_cq>(options.Get("sendCq"));
    attributes.recv_cq = get<ibv_cq>(options.Get("receiveCq"));
    if (!options.Get("srq").IsUndefined()) attributes.srq = get<ibv_srq>(options.Get("srq"));
    attributes.cap.max_send_wr = field(options, "sendDepth");
    attributes.cap.max_recv_wr = field(options, "receiveDepth");
    attributes.cap.max_send_sge = attributes.cap.max_recv_sge = field(options, "maxSegments");
    ibv_qp* qp = check("ibv_create_qp", ibv_create_qp(get<ibv_pd>(call[0]), &attributes));
    Napi::Object queuePair = Napi::Object::New(Env());
    queuePair["handle"] = open->objects.add(qp);
    queuePair["number"] = qp->qp_num;
    return queuePair;
  }

  Napi::Value modifyQp(Call call) {
    transition(get<ibv_qp>(call[0]), static_cast<ibv_qp_state>(u32(call[1])), call[2]);
    return {};
  }

  Napi::Value hasFailed(Call call) {
    ibv_qp_attr attributes{};
    ibv_qp_init_attr initial{};
    check("ibv_query_qp", ibv_query_qp(get<ibv_qp>(call[0]), &attributes, IBV_QP_STATE, &initial));
    return Napi::Boolean::New(Env(), attributes.qp_state == IBV_QPS_ERR);
  }

  Napi::Value armSrq(Call call) {
    ibv_srq_attr attributes{0, 0, u32(call[1])};
    check("ibv_modify_srq", ibv_modify_srq(get<ibv_srq>(call[0]), &attributes, IBV_SRQ_LIMIT));
    return {};
  }

  Napi::Value postSend(Call call) {
    ibv_send_wr *list = sends.read(call[1].As<Napi::Float64Array>(), u32(call[2])), *refused;
    check("ibv_post_send", ibv_post_send(get<ibv_qp>(call[0]), list, &refused));
    return {};
  }

  Napi::Value postReceive(Call call) {
    ibv_recv_wr *list = receives.read(call[1].As<Napi::Float64Array>(), u32(call[2])), *refused;
    check("ibv_post_recv", ibv_post_recv(get<ibv_qp>(call[0]), list, &refused));
    return {};
  }

  Napi::Value postSharedReceive(Call call) {
    ibv_recv_wr *list = receives.read(call[1].As<Napi::Float64Array>(), u32(call[2])), *refused;
    check("ibv_post_srq_recv", ibv_post_srq_recv(get<ibv_srq>(call[0]), list, &refused));
    return {};
  }

  Napi::Value poll(Call call) { return number(pollInto(get<ibv_cq>(call[0]), call[1].As<Napi::Float64Array>())); }

  Napi::Value destroy(Call call) {
    open->objects.destroy(call[0].As<Napi::Number>().Int64Value());
    return {};
  }

  Napi::Value keepAlive(Call call) {
    open->completions->keepAlive(call[0].ToBoolean());
    return {};
  }

  Napi::Value close(Call) {
    napi_remove_env_cleanup_hook(Env(), shutDown, this);
    shutDown(this);
    Unref();
    return {};
  }

  static void shutDown(void* self) {
    Device* device = static_cast<Device*>(self);
    device->open.reset();
    device->onCompletions.Reset();
    device->onEvent.Reset();
  }

  // Both readers take one event, since the listener may close the device; the loop calls again while more wait.
  // Each event is acknowledged at once, or destroying its object would block.
  void readCompletionEvent() {
    ibv_cq* cq;
    void* handle;
    if (ibv_get_cq_event(open->channel.get(), &cq, &handle) != 0) return;
    ibv_ack_cq_events(cq, 1);
    // Before JavaScript polls, so that no completion falls between the two.
    ibv_req_notify_cq(cq, 0);
    notify(onCompletions, handle, 0);
  }

  void readAsyncEvent() {
    ibv_async_event event;
    if (ibv_get_async_event(open->context.get(), &event) != 0) return;
    void* subject = subjectOf(event);
    ibv_ack_async_event(&event);
    notify(onEvent, subject, event.event_type);
  }

  // A handle, or a port's number.
  static void* subjectOf(const ibv_async_event& event) {
    switch (event.event_type) {
      case IBV_EVENT_CQ_ERR:
        return event.element.cq->cq_context;
      case IBV_EVENT_SRQ_LIMIT_REACHED:
        return event.element.srq->srq_context;
      case IBV_EVENT_QP_FATAL:
      case IBV_EVENT_QP_REQ_ERR:
      case IBV_EVENT_QP_ACCESS_ERR:
      case IBV_EVENT_QP_LAST_WQE_REACHED:
        return event.element.qp->qp_context;
      case IBV_EVENT_PORT_ACTIVE:
      case IBV_EVENT_PORT_ERR:
        return reinterpret_cast<void*>(uintptr_t(event.element.port_num));
      default:
        return nullptr;
    }
  }

  void notify(Napi::FunctionReference& listener, void* subject, int type) {
    napi_env env = Env();
    Napi::HandleScope scope(env);
    napi_value arguments[] = {number(reinterpret_cast<uintptr_t>(subject)), number(type)}, thrown;
    // The C call, since the C++ one aborts the process if the thread is being terminated.
    napi_status status = napi_make_callback(env, asyncContext, Value(), listener.Value(), 2, arguments, nullptr);
    bool threw = false;
    if (status != napi_ok) napi_is_exception_pending(env, &threw);
    if (threw && napi_get_and_clear_last_exception(env, &thrown) == napi_ok) napi_fatal_exception(env, thrown);
  }

  Napi::AsyncContext asyncContext;
  Napi::FunctionReference onCompletions, onEvent;
  std::unique_ptr<OpenDevice> open;
  Batch<ibv_send_wr, SendRecord> sends;
  Batch<ibv_recv_wr, ReceiveRecord> receives;
};

static Napi::Value memlockBytes(Call call) {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  return Napi::Number::New(call.Env(), limit.rlim_cur == RLIM_INFINITY ? INFINITY : limit.rlim_cur);
}

static Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["Device"] = Device::define(env);
  exports["listDevices"] = Napi::Function::New(env, listDevices);
  exports["memlockBytes"] = Napi::Function::New(env, memlockBytes);
  return exports;
}

NODE_API_MODULE(verbs, initialize)
