import { describe, expect, test } from 'vitest';
import { measureConnectionMemory } from '../../src/providers/sim/experiments/connection-memory.js';
import { measureOn, openFlow } from '../../src/providers/sim/experiments/flow.js';
import { measureGoodput } from '../../src/providers/sim/experiments/goodput.js';
import { measureReads } from '../../src/providers/sim/experiments/reads.js';
import { createFabricWith } from '../../src/providers/sim/fabric.js';
import { relativeError } from './rig.js';

// The model's constants, in nanoseconds, restated from the manual.
const EDR = { nsPerByte: 0.08 / 0.975, flightNs: 2 * 10 + 90 + 400 };

describe('goodput under loss', () => {
  // Packet times from sending a lost packet to sending it again: it and the next are sent, the next's flight and the
  // NAK's pass, the packet under way is finished, and so is the one made after it.
  const packetNs = (4096 + 28) * EDR.nsPerByte;
  const W = 2 + Math.ceil((2 * EDR.flightNs) / packetNs) + 1;
  const FORMS = {
    selective: (p) => 1 - p,
    'go-back-n': (p) => (1 - p) / (1 + (W - 1) * p),
    'whole-message': (p, n) => (1 - p) ** n,
  };

  test.each([
    ['selective', [0.01, 0.2], 256, 30],
    ['go-back-n', [0.01, 0.1], 256, 30],
    ['whole-message', [0.01, 0.05], 8, 1500],
  ])('%s meets its closed form at losses %o', async (recovery, losses, packetsPerMessage, messages) => {
    for (const { loss, goodput } of await measureGoodput({
      recoveries: [recovery],
      losses,
      packetsPerMessage,
      messages,
    })) {
      expect(relativeError(goodput, FORMS[recovery](loss, packetsPerMessage))).toBeLessThan(0.05);
    }
  });

  test('when feedback is lost too, go-back-N pays with timeouts and selective recovery does not', async () => {
    const options = { recoveries: ['selective', 'go-back-n'], losses: [0.05], lossyFeedback: true, messages: 10 };
    const [selective, goBackN] = await measureGoodput(options);
    expect(selective).toMatchObject({ timeouts: 0, goodput: expect.closeTo(0.95, 1) });
    expect(goBackN.timeouts).toBeGreaterThan(0);
    expect(goBackN.goodput).toBeLessThan(0.1);
  });
});

describe('RDMA Read', () => {
  const POST_NS = 70 + 400;
  const CONVERT_NS = 300;

  /** Nanoseconds for a Read of `length` in requests of `chunk`, with K outstanding and a round trip of `tau`. */
  function windowed(length, chunk, K, tau, nsPerByte) {
    const n = length / chunk;
    const s = chunk * nsPerByte;
    return tau + Math.max(length * nsPerByte, Math.floor((n - 1) / K) * (tau + s) + (((n - 1) % K) + 1) * s);
  }

  // The link is the limit with 16 requests outstanding; with 4 they limit `ra`, and with 1 the hybrid too.
  test.each([16, 4, 1])('with %i requests outstanding, each mode meets its closed form', async (K) => {
    const { nsPerByte, flightNs } = EDR;
    const mtu = 4096;
    const engineNs = 100;
    const tau = engineNs + flightNs + 400 + (engineNs + mtu / 36) + flightNs;
    const payloadNsPerByte = (nsPerByte * (mtu + 40)) / mtu;
    const forms = {
      ra: (length) => windowed(length, mtu, K, tau, payloadNsPerByte),
      r2w: (length) => tau + CONVERT_NS + length * payloadNsPerByte,
      hybrid: (length) => windowed(length, Math.min(length, 65_536), K, tau + CONVERT_NS, payloadNsPerByte),
    };
    for (const [read, form] of Object.entries(forms)) {
      await measureOn(createFabricWith({ outstandingReads: K }, { read }), async (fabric) => {
        const flow = await openFlow(fabric, 0, 1);
        for (const bytes of [4096, 65_536, 2 ** 21]) {
          const seconds = await flow.stream({ opcode: 'read', bytes, count: 1 });
          expect(relativeError(seconds * 1e9, POST_NS + form(bytes)), `${read}, ${bytes} bytes`).toBeLessThan(0.05);
        }
      });
    }
  });

  test("each mode keeps its state where it should, and only read-to-write waits behind the responder's Writes", async () => {
    const [ra, r2w, hybrid] = await measureReads({ sizes: [131_072] });
    expect(ra).toMatchObject({ requesterEntries: 16, responderEntries: 0 });
    expect(r2w).toMatchObject({ requesterEntries: 64, responderEntries: 64 });
    expect(hybrid).toMatchObject({ requesterEntries: 16, responderEntries: 16 });
    expect(relativeError(r2w.busyMicroseconds - r2w.microseconds, (2 ** 22 * EDR.nsPerByte) / 1000)).toBeLessThan(0.05);
    for (const row of [ra, hybrid]) expect(row.busyMicroseconds).toBeLessThan(2 * row.microseconds);
  });
});

test('at 1,024 hosts of 16 processes, grouped connections need under a hundredth of the memory, and an extra hop', async () => {
  const [rc, srq, xrc, grouped] = await measureConnectionMemory({ hostCounts: [1024] });
  const [H, c, g, Q, b, r, R] = [1024, 16, 32, 65_536, 16_384, 128, 4096];
  expect(rc.bytes).toBe((H - 1) * c * (Q + r * b));
  expect(srq.bytes).toBe((H - 1) * c * Q + R * b);
  expect(relativeError(xrc.bytes, (H - 1) * Q + R * b)).toBeLessThan(0.005);
  expect(relativeError(grouped.bytes, (g + H / g - 2) * Q + R * b)).toBeLessThan(0.005);
  expect(rc.bytes / grouped.bytes).toBeGreaterThan(100);
  expect(grouped.writeMicroseconds / xrc.writeMicroseconds).toBeGreaterThan(1.8);
});
