// Finding devices, and describing their ports.
#pragma once
#include <arpa/inet.h>
#include <infiniband/verbs.h>

#include <algorithm>
#include <memory>

#include "support.h"

using Context = std::unique_ptr<ibv_context, decltype(&ibv_close_device)>;
using DeviceList = std::unique_ptr<ibv_device*[], decltype(&ibv_free_device_list)>;

inline DeviceList deviceList() {
  return {check("ibv_get_device_list", ibv_get_device_list(nullptr)), ibv_free_device_list};
}

inline Context openContext(ibv_device* device) {
  return {check("ibv_open_device", ibv_open_device(device)), ibv_close_device};
}

inline Context openContext(const std::string& name) {
  DeviceList devices = deviceList();
  for (size_t i = 0; devices[i]; i++) {
    if (name == ibv_get_device_name(devices[i])) return openContext(devices[i]);
  }
  throw VerbsError("ibv_open_device", ENODEV);
}

inline void append(Napi::Array array, Napi::Value value) { array.Set(array.Length(), value); }

inline Napi::Array describeGids(Napi::Env env, ibv_context* context, uint32_t port, int tableLength) {
  Napi::Array gids = Napi::Array::New(env);
  for (int index = 0; index < tableLength; index++) {
    ibv_gid_entry entry;
    if (ibv_query_gid_ex(context, port, index, &entry, 0) != 0) continue;  // An empty place in the table.
    Napi::Object gid = Napi::Object::New(env);
    gid["index"] = index;
    gid["bytes"] = Napi::Buffer<uint8_t>::Copy(env, entry.gid.raw, sizeof entry.gid.raw);
    gid["type"] = entry.gid_type;
    append(gids, gid);
  }
  return gids;
}

inline Napi::Array describePartitions(Napi::Env env, ibv_context* context, uint32_t port, int tableLength) {
  Napi::Array keys = Napi::Array::New(env);
  for (int index = 0; index < tableLength; index++) {
    __be16 key = 0;
    append(keys, Napi::Number::New(env, ibv_query_pkey(context, port, index, &key) == 0 ? ntohs(key) : 0));
  }
  return keys;
}

// rdma-core 49 added a wider field, for XDR.
template <typename Attributes>
auto speedOf(const Attributes& port, int) -> decltype(port.active_speed_ex) {
  return port.active_speed_ex ? port.active_speed_ex : port.active_speed;
}

template <typename Attributes>
uint32_t speedOf(const Attributes& port, long) {
  return port.active_speed;
}

inline Napi::Object describePort(Napi::Env env, ibv_context* context, uint32_t number) {
  ibv_port_attr attributes{};
  check("ibv_query_port", ibv_query_port(context, number, &attributes));
  Napi::Object port = Napi::Object::New(env);
  port["port"] = number;
  port["active"] = attributes.state == IBV_PORT_ACTIVE;
  port["ethernet"] = attributes.link_layer == IBV_LINK_LAYER_ETHERNET;
  port["lid"] = attributes.lid;
  port["lmc"] = attributes.lmc;
  port["mtu"] = 128 << attributes.active_mtu;
  port["maxMessageBytes"] = attributes.max_msg_sz;
  port["width"] = attributes.active_width;
  port["speed"] = speedOf(attributes, 0);
  port["managerLid"] = attributes.sm_lid;
  port["needsGid"] = (attributes.flags & IBV_QPF_GRH_REQUIRED) != 0;
  port["partitionKeys"] = describePartitions(env, context, number, attributes.pkey_tbl_len);
  port["gids"] = describeGids(env, context, number, attributes.gid_tbl_len);
  return port;
}

inline Napi::Object describeDevice(Napi::Env env, ibv_device* found) {
  Context context = openContext(found);
  ibv_device_attr attributes{};
  check("ibv_query_device", ibv_query_device(context.get(), &attributes));
  Napi::Array ports = Napi::Array::New(env);
  for (uint32_t port = 1; port <= attributes.phys_port_cnt; port++) {
    append(ports, describePort(env, context.get(), port));
  }

  Napi::Object device = Napi::Object::New(env);
  device["name"] = ibv_get_device_name(found);
  device["ports"] = ports;
  bool hasSrq = attributes.max_srq > 0 && attributes.max_srq_wr > 0;
  device["sharedReceiveQueues"] = hasSrq;
  // iWARP has reliable connections, but only the RDMA connection manager can set them up.
  device["reliableConnections"] = found->transport_type == IBV_TRANSPORT_IB;
  device["maxQueueDepth"] = hasSrq ? std::min(attributes.max_qp_wr, attributes.max_srq_wr) : attributes.max_qp_wr;
  device["maxCompletionQueueDepth"] = attributes.max_cqe;
  device["maxSegments"] = hasSrq ? std::min(attributes.max_sge, attributes.max_srq_sge) : attributes.max_sge;
  device["maxReads"] = std::min(attributes.max_qp_rd_atom, attributes.max_qp_init_rd_atom);
  device["memoryWindows"] = attributes.max_mw > 0 && (attributes.device_cap_flags & IBV_DEVICE_MEM_WINDOW) != 0;
  device["atomics"] = attributes.atomic_cap != IBV_ATOMIC_NONE;
  return device;
}

inline Napi::Value listDevices(const Napi::CallbackInfo& info) {
  return translateErrors(info.Env(), [&] {
    Napi::Array described = Napi::Array::New(info.Env());
    DeviceList devices = deviceList();
    for (size_t i = 0; devices[i]; i++) append(described, describeDevice(info.Env(), devices[i]));
    return described;
  });
}
