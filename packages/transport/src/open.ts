import { TransportError } from './errors.js';
import type { Connection, ConnectOptions, Endpoint, Server, ServerOptions } from './messaging/api.js';
import { createEndpoint, DeviceEndpoint } from './messaging/endpoint.js';
import { resolveOptions } from './option-specs.js';
import type { TransportOptions } from './options.js';
import type { Device } from './verbs/index.js';

/** Opens this machine's `tcp` (the default) or `verbs` device. Only the provider that is asked for is loaded. */
export async function openDevice(options: TransportOptions = {}): Promise<Device> {
  const { transport, ...resolved } = resolveOptions({
    ...options,
    transport: options.transport ?? 'tcp',
  });
  if (transport === 'tcp') {
    const { TcpDevice } = await import('./providers/tcp/device.js');
    return new TcpDevice({ busyPoll: resolved.busyPoll });
  }
  if (transport === 'verbs') {
    const { VerbsDevice } = await import('./providers/ibverbs/device.js');
    return new VerbsDevice(resolved);
  }
  throw new TransportError('invalid-option', 'a simulated device belongs to a fabric; call simulate() to make one');
}

/** An endpoint on `tcp` (the default) or `verbs`, whose connections share its buffers. Close it when you are done. */
export async function openEndpoint(options?: TransportOptions): Promise<Endpoint> {
  return createEndpoint(await openDevice(options), options);
}

/** Listens on an endpoint of its own, which closes with the last of the server and its connections. */
export async function listen(options: ServerOptions & TransportOptions = {}): Promise<Server> {
  checkPlace(options, "listen({ address: 'HOST:PORT', onConnection })");
  const { address, token, tls, protocol, onConnection, onRefusal, ...rest } = options;
  return onOwnEndpoint(rest, (endpoint) => endpoint.listen({ address, token, tls, protocol, onConnection, onRefusal }));
}

/** Connects from an endpoint of its own, which closes with the connection. */
export async function connect(address: string, options: ConnectOptions & TransportOptions = {}): Promise<Connection> {
  checkPlace(options, "connect('HOST:PORT', options)");
  const { token, tls, protocol, signal, timeoutMs, ...rest } = options;
  return onOwnEndpoint(rest, (endpoint) => endpoint.connect(address, { token, tls, protocol, signal, timeoutMs }));
}

/** Catches the forms that `node:net` takes. Ignoring them would listen on some other port. */
function checkPlace(options: TransportOptions, usage: string): void {
  if (typeof options !== 'object' || options === null || 'host' in options) {
    throw new TransportError('invalid-argument', `the call is ${usage}`);
  }
  if (options.port !== undefined && options.transport !== 'verbs') {
    throw new TransportError('invalid-option', `port is for an RDMA device's port; the call is ${usage}`);
  }
}

async function onOwnEndpoint<T>(options: TransportOptions, use: (endpoint: Endpoint) => Promise<T>): Promise<T> {
  const endpoint = new DeviceEndpoint(await openDevice(options), options);
  try {
    return await use(endpoint);
  } finally {
    endpoint.closeWhenUnused();
  }
}
