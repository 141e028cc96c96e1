import assert from 'node:assert/strict';
import type { TransportError } from '../../errors.js';
import { assertRefused, range } from '../expect.js';
import type { CheckGroup } from '../rig.js';
import { until } from '../waiting.js';

const nobodyExpected = { onChannel: (): never => assert.fail('a channel was accepted') };

export const connections: CheckGroup = {
  async 'a channel carries JSON both ways, in order'(rig) {
    const channels = await rig.meet({ token: 'secret', protocol: 'conformance/1' });
    const messages = [...range(20), null, 'naïve\n', { nested: [true, 0.5] }, 'x'.repeat(60_000)];
    for (const channel of channels) for (const message of messages) channel.send(message);
    for (const channel of channels) for (const message of messages) assert.deepEqual(await channel.receive(), message);
  },

  async 'a message over 64 KiB is refused'(rig) {
    const [dialled] = await rig.meet();
    assertRefused('invalid-argument', () => dialled.send('x'.repeat(64 * 1024)));
  },

  async 'what was sent before a close arrives, and both ends hear of the close'(rig) {
    const [dialled, accepted] = await rig.meet();
    dialled.send('last words');
    dialled.close();
    for (const channel of [dialled, accepted]) assert.equal((await channel.closed).code, 'closed');
    assert.equal(await accepted.receive(), 'last words');
    await assert.rejects(accepted.receive(), { code: 'closed' });
  },

  async 'another token or protocol is refused, and both ends are told which'({ first, second }) {
    const refusals: TransportError[] = [];
    const security = { token: 'secret', protocol: 'conformance/1' };
    const onRefusal = (error: TransportError): number => refusals.push(error);
    const { address } = await second.listen({ ...security, ...nobodyExpected, onRefusal });
    for (const [code, mistake] of [
      ['wrong-token', { token: 'guess' }],
      ['wrong-token', { token: undefined }],
      ['wrong-version', { protocol: 'conformance/2' }],
    ] as const) {
      await assert.rejects(first.dial(address, { ...security, ...mistake }), { code });
      await until(second.clock, 'the listener to report a refusal', () => refusals.length > 0);
      assert.equal(refusals.pop()?.code, code);
    }
  },

  async 'an address serves one listener, until that closes'({ first, second }) {
    const listener = await second.listen(nobodyExpected);
    const { address } = listener;
    await assert.rejects(second.listen({ ...nobodyExpected, address }), { code: 'address-unavailable' });
    const dialling = new AbortController();
    const reason = new Error('no longer wanted');
    dialling.abort(reason);
    await assert.rejects(first.dial(address, { signal: dialling.signal }), reason);
    listener.close();
    await assert.rejects(first.dial(address), { code: 'unreachable' });
  },
};
