// Work requests and completions cross to JavaScript in batches, as records in one Float64Array: a double holds any
// address or id. src/providers/ibverbs/batches.ts is the other side of these layouts.
#pragma once
#include <arpa/inet.h>
#include <infiniband/verbs.h>

#include <algorithm>
#include <vector>

#include "support.h"

struct SegmentRecord {
  double address, length, lkey;
};

// Each is followed by its segments.
struct ReceiveRecord {
  double id, segmentCount;
};

struct SendRecord {
  double id, segmentCount, opcode, signaled, immediate, remoteAddress, rkey;
  uint64_t compareOrAdd, swap;
};

struct CompletionRecord {
  double id, status, opcode, queuePairNumber, byteLength, hasImmediate, immediate;
};

inline void fill(ibv_recv_wr&, const ReceiveRecord&) {}

inline void fill(ibv_send_wr& request, const SendRecord& record) {
  request.opcode = static_cast<ibv_wr_opcode>(record.opcode);
  request.send_flags = record.signaled ? IBV_SEND_SIGNALED : 0;
  request.imm_data = htonl(record.immediate);
  if (request.opcode == IBV_WR_ATOMIC_CMP_AND_SWP || request.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
    request.wr.atomic = {uint64_t(record.remoteAddress), record.compareOrAdd, record.swap, uint32_t(record.rkey)};
  } else {
    request.wr.rdma = {uint64_t(record.remoteAddress), uint32_t(record.rkey)};
  }
}

// Turns records into the linked list that one post takes. Its storage is reused from batch to batch.
template <typename Request, typename Record>
class Batch {
 public:
  Request* read(Napi::Float64Array records, size_t count) {
    cursor = records.Data();
    end = cursor + records.ElementLength();
    requests.assign(count, Request{});
    segments.clear();
    for (Request& request : requests) readRequest(request);

    // Only now have the vectors stopped moving.
    ibv_sge* segment = segments.data();
    for (Request& request : requests) {
      request.sg_list = segment;
      segment += request.num_sge;
      request.next = &request == &requests.back() ? nullptr : &request + 1;
    }
    return requests.data();
  }

 private:
  void readRequest(Request& request) {
    Record record = take<Record>();
    request.wr_id = record.id;
    request.num_sge = record.segmentCount;
    fill(request, record);
    for (int i = 0; i < request.num_sge; i++) {
      SegmentRecord segment = take<SegmentRecord>();
      segments.push_back({uint64_t(segment.address), uint32_t(segment.length), uint32_t(segment.lkey)});
    }
  }

  template <typename T>
  T take() {
    constexpr ptrdiff_t doubles = sizeof(T) / sizeof(double);
    if (end - cursor < doubles) throw VerbsError("batch", EINVAL);
    T record;
    std::memcpy(&record, cursor, sizeof record);
    cursor += doubles;
    return record;
  }

  const double *cursor, *end;
  std::vector<Request> requests;
  std::vector<ibv_sge> segments;
};

// Takes as many completions as are waiting and fit, and gives their number.
inline int pollInto(ibv_cq* cq, Napi::Float64Array records) {
  constexpr size_t maxAtOnce = 64;
  ibv_wc completions[maxAtOnce];
  int count = ibv_poll_cq(cq, std::min(maxAtOnce, records.ByteLength() / sizeof(CompletionRecord)), completions);
  if (count < 0) throw VerbsError("ibv_poll_cq", EIO);
  CompletionRecord* record = reinterpret_cast<CompletionRecord*>(records.Data());
  for (int i = 0; i < count; i++, record++) {
    const ibv_wc& completion = completions[i];
    record->id = completion.wr_id;
    record->status = completion.status;
    record->opcode = completion.opcode;
    record->queuePairNumber = completion.qp_num;
    record->byteLength = completion.byte_len;
    record->hasImmediate = completion.wc_flags & IBV_WC_WITH_IMM;
    record->immediate = ntohl(completion.imm_data);
  }
  return count;
}
