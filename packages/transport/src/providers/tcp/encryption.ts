import type { Socket } from 'node:net';
import { connect, createServer, type TLSSocket } from 'node:tls';
import { TransportError } from '../../errors.js';
import type { Role } from './handshake.js';

/** Node ties a pre-shared key to SHA-256. With no certificate on either side, only the key can complete a handshake. */
const TERMS = { minVersion: 'TLSv1.3', ciphers: 'TLS_AES_128_GCM_SHA256' } as const;

/** Runs TLS 1.3 over a connected socket, with a pre-shared key and forward secrecy. */
export function encrypt(socket: Socket, role: Role, psk: Buffer): Promise<TLSSocket> {
  return new Promise((resolve, reject) => {
    socket
      .once('error', reject)
      .once('close', () => reject(new TransportError('unreachable', 'the peer hung up during the TLS handshake')));
    if (role === 'listener') {
      createServer({ ...TERMS, pskCallback: () => psk }, resolve)
        .once('tlsClientError', reject)
        .emit('connection', socket);
      return;
    }
    // No authority is trusted, so somebody in the middle cannot offer a certificate in place of the key.
    const secure = connect({
      ...TERMS,
      socket,
      ca: [],
      pskCallback: () => ({ psk, identity: 'rayfabric' }),
      checkServerIdentity: refuseCertificates,
    });
    secure.once('secureConnect', () => resolve(secure)).once('error', reject);
  });
}

function refuseCertificates(_host: string, certificate?: { raw?: Buffer }): Error | undefined {
  return certificate?.raw
    ? new TransportError('wrong-token', 'the peer offered a certificate, not the token')
    : undefined;
}
