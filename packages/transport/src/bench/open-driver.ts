import { deferred } from '../promises.js';
import type { ControlChannel } from '../verbs/index.js';
import { exchange } from './exchange.js';
import { openMessagingDriver } from './messaging-driver.js';
import type { Driver, Side } from './types.js';
import { openVerbsDriver } from './verbs-driver.js';

/** Each plan gets a fresh connection beside the control connection, and as well protected. The responder listens. */
export async function openDriver(side: Side): Promise<Driver> {
  const { plan, control, initiator } = side;
  const { endpoint, encrypted: tls } = control;
  const bare = plan.layer === 'verbs';
  if (initiator) {
    const { port } = await exchange(control, { port: '' });
    const address = control.remoteAddress.replace(/\d+$/, port);
    const security = { token: side.token, tls };
    if (bare) return openVerbsDriver(side, await endpoint.device.dial(address, security));
    return openMessagingDriver(side, await endpoint.connect(address, security));
  }
  const where = { address: control.localAddress.replace(/\d+$/, '0'), token: side.token, tls };
  const opened = deferred<Driver>();
  control.closed.then(opened.reject);
  const onChannel = (channel: ControlChannel): unknown =>
    openVerbsDriver(side, channel).then(opened.resolve, opened.reject);
  const listener = bare
    ? await endpoint.device.listen({ ...where, onChannel })
    : await endpoint.listen({
        ...where,
        onConnection: (data) => openMessagingDriver(side, data).then(opened.resolve, opened.reject),
      });
  try {
    await exchange(control, { port: listener.address.replace(/.*:/, '') });
    return await opened.promise;
  } finally {
    listener.close();
  }
}
