// Four workers fit a linear model by gradient descent, on a simulated InfiniBand fabric. They read the weights straight
// out of the server's memory by RDMA Read, which the server's program never sees, and send back gradients.
//
//   node parameter-server.js [SDR|QDR|EDR|HDR|NDR]
import { simulate } from '@rayfabric/transport';

const [WORKERS, STEPS, SIZE] = [4, 40, 50_000];
const truth = Float32Array.from({ length: SIZE }, (_, index) => Math.sin(index));

/** @param {import('@rayfabric/transport').Server} server */
async function serve(server) {
  const weights = new Float32Array(SIZE);
  const loan = server.endpoint.lend(weights, { read: true });
  /** @type {import('@rayfabric/transport').Connection[]} */
  const workers = [];
  while (workers.length < WORKERS) workers.push(await server.accept());

  const gradients = workers.map(() => new Float32Array(SIZE));
  for (let step = 0; step < STEPS; step++) {
    const replies = await Promise.all(workers.map((worker) => worker.request('', { header: loan.remote })));
    await Promise.all(replies.map((reply, rank) => reply.into(gradients[rank])));
    // Every worker has answered, so none is reading the weights while they change.
    for (const gradient of gradients) for (let i = 0; i < SIZE; i++) weights[i] -= 0.5 * gradient[i];
  }
  await Promise.all(workers.map((worker) => worker.close()));
  loan.revoke();
  return weights;
}

/**
 * @param {import('@rayfabric/transport').Endpoint} endpoint
 * @param {string} address
 * @param {number} rank
 */
async function work(endpoint, address, rank) {
  const connection = await endpoint.connect(address);
  const [weights, gradient] = [new Float32Array(SIZE), new Float32Array(SIZE)];
  for await (const request of connection) {
    await connection.read(/** @type {import('@rayfabric/transport').RemoteMemory} */ (request.header), weights);
    // Each worker's data tells it about every fourth weight.
    for (let i = rank; i < SIZE; i += WORKERS) gradient[i] = weights[i] - truth[i];
    await request.reply(gradient);
  }
}

const { fabric, endpoint } = await simulate({ hosts: 1 + WORKERS, link: process.argv[2] });
const [weights] = await fabric.run(async () => {
  const server = await endpoint(0).listen();
  const workers = Array.from({ length: WORKERS }, (_, rank) => work(endpoint(1 + rank), server.address, rank));
  return Promise.all([serve(server), ...workers]);
});
const error = weights.reduce((worst, weight, i) => Math.max(worst, Math.abs(weight - truth[i])), 0);
console.log(`largest error ${error.toExponential(1)} after ${fabric.clock.now().toFixed(2)} simulated ms`);
fabric.close();
