// Copies a file between two machines, through the connection's Node stream.
//
//   node file-copy.js receive copy.bin [HOST:PORT]    prints the address to send to
//   node file-copy.js send original.bin HOST:PORT
//
// Off loopback, set TOKEN to the same secret at both ends. TRANSPORT=verbs uses RDMA hardware.
import { createReadStream, createWriteStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { connect, listen } from '@rayfabric/transport';

const [role, path, address] = process.argv.slice(2);
/** @type {import('@rayfabric/transport').TransportName} */
const transport = process.env.TRANSPORT === 'verbs' ? 'verbs' : 'tcp';
const options = { transport, token: process.env.TOKEN };

if (role === 'receive') {
  const server = await listen({ ...options, address });
  console.log(server.address);
  const stream = (await server.accept()).stream();
  server.close();
  const file = createWriteStream(path, { flush: true });
  await pipeline(stream, file);
  stream.end(`${file.bytesWritten} bytes saved`);
} else {
  const stream = (await connect(address, options)).stream();
  await pipeline(createReadStream(path, { highWaterMark: 1 << 20 }), stream);
  console.log(await text(stream));
}
