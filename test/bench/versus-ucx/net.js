import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';

const ECHO_SERVER = `
  const server = require('node:net').createServer({ noDelay: true }, (socket) => {
    socket.on('data', (bytes) => socket.write(bytes)).on('close', () => server.close());
  });
  server.listen(0, '127.0.0.1', () => console.log(server.address().port));`;

/**
 * Half the median round trip, in microseconds, to an echo server in another process. As many trips again warm it up.
 * @param {number} bytes
 * @param {number} trips
 */
export async function netLatency(bytes, trips) {
  const server = spawn(process.execPath, ['-e', ECHO_SERVER], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(server, 'exit');
  const [port] = await once(server.stdout, 'data');
  const socket = connect({ host: '127.0.0.1', port: Number(port), noDelay: true });
  const message = Buffer.alloc(bytes, 'ping');
  const timesMs = new Float64Array(2 * trips);
  let [trip, sentAtMs] = [0, performance.now()];
  socket.on('data', (echo) => {
    const nowMs = performance.now();
    timesMs[trip++] = nowMs - sentAtMs;
    sentAtMs = nowMs;
    if (trip < timesMs.length) socket.write(message);
    else socket.end();
    if (!echo.equals(message)) throw new Error('the echo differs from the message');
  });
  socket.write(message);
  await exited;
  return (timesMs.subarray(trips).sort()[trips >> 1] * 1000) / 2;
}
