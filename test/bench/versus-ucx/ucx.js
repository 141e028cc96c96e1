import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { promisify } from 'node:util';

const env = { ...process.env, UCX_TLS: 'tcp', UCX_NET_DEVICES: 'lo' };

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/**
 * One run of ucx_perftest between two processes.
 * @param {'tag_lat' | 'tag_bw'} test
 * @param {number} bytes
 * @param {number} iterations
 */
export async function ucx(test, bytes, iterations) {
  const port = String(await freePort());
  // The server says when it is listening, but only flushes that line if its output is line-buffered.
  const server = spawn('stdbuf', ['-oL', 'ucx_perftest', '-p', port], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(server, 'exit');
  try {
    await Promise.race([once(server.stdout, 'data'), exited]);
    const args = [
      '127.0.0.1',
      '-p',
      port,
      '-t',
      test,
      '-s',
      bytes,
      '-n',
      iterations,
      '-w',
      iterations / 10,
      '-v',
      '-f',
    ];
    const { stdout } = await promisify(execFile)('ucx_perftest', args.map(String), { env });
    const [names, values] = stdout
      .trim()
      .split('\n')
      .slice(-2)
      .map((line) => line.split(','));
    const figure = (name) => Number(values[names.indexOf(name)]);
    if (figure('iterations') !== iterations) throw new Error(`ucx_perftest printed:\n${stdout}`);
    return { microseconds: figure('50.0_percentile_lat'), messagesPerSecond: figure('overall_mr') };
  } finally {
    server.kill();
    await exited;
  }
}
