// The attributes that each step of a reliable connection's state machine takes.
#pragma once
#include <infiniband/verbs.h>

#include "support.h"

inline ibv_ah_attr addressVector(Napi::Value values) {
  ibv_ah_attr vector{};
  vector.port_num = field(values, "port");
  vector.dlid = field(values, "destinationLid");
  vector.src_path_bits = field(values, "sourcePathBits");
  vector.sl = field(values, "serviceLevel");
  Napi::Value gid = values.As<Napi::Object>().Get("destinationGid");
  if (gid.IsUndefined()) return vector;

  Napi::Uint8Array bytes = gid.As<Napi::Uint8Array>();
  if (bytes.ByteLength() != sizeof vector.grh.dgid.raw) throw VerbsError("destinationGid", EINVAL);
  std::memcpy(vector.grh.dgid.raw, bytes.Data(), bytes.ByteLength());
  constexpr uint8_t hopLimit = 64;
  vector.is_global = 1;
  vector.grh.hop_limit = hopLimit;
  vector.grh.sgid_index = field(values, "gidIndex");
  vector.grh.traffic_class = field(values, "trafficClass");
  return vector;
}

inline void transition(ibv_qp* qp, ibv_qp_state state, Napi::Value values) {
  ibv_qp_attr attributes{};
  attributes.qp_state = state;
  int mask = IBV_QP_STATE;
  if (state == IBV_QPS_INIT) {
    attributes.port_num = field(values, "port");
    attributes.pkey_index = field(values, "partitionIndex");
    attributes.qp_access_flags = field(values, "access");
    mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
  } else if (state == IBV_QPS_RTR) {
    attributes.ah_attr = addressVector(values);
    attributes.path_mtu = static_cast<ibv_mtu>(field(values, "mtuCode"));
    attributes.dest_qp_num = field(values, "queuePairNumber");
    attributes.rq_psn = field(values, "psn");
    attributes.max_dest_rd_atomic = field(values, "maxReads");
    attributes.min_rnr_timer = field(values, "minRnrTimer");
    mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
    mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
  } else if (state == IBV_QPS_RTS) {
    attributes.sq_psn = field(values, "psn");
    attributes.timeout = field(values, "timeout");
    attributes.retry_cnt = field(values, "retryCount");
    attributes.rnr_retry = field(values, "rnrRetry");
    attributes.max_rd_atomic = field(values, "maxReads");
    mask |= IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
  }
  check("ibv_modify_qp", ibv_modify_qp(qp, &attributes, mask));
}
