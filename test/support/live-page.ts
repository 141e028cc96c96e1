import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { scratch, startRayfabric } from './command.js';
import { requireThat } from './tools.js';

export const DENOISER_ENV = process.env.OIDN_FOLDER ? { LD_LIBRARY_PATH: process.env.OIDN_FOLDER } : {};

export async function requireDenoiser(context) {
  const { checks } = JSON.parse((await startRayfabric(scratch(), ['doctor', '--json'], DENOISER_ENV).ended).stdout);
  const { ok, detail } = checks.find(({ check }) => check === 'denoiser');
  requireThat(context, ok, detail);
}

/** The pixels of a canvas on the page, as the browser has decoded them. */
export async function pixelsOf(page, id = 'image') {
  const { width, height, base64 } = await page.evaluate((id) => {
    const canvas = document.getElementById(id);
    const { width, height } = canvas;
    const context = new OffscreenCanvas(width, height).getContext('2d');
    context.drawImage(canvas, 0, 0);
    return { width, height, base64: new Uint8Array(context.getImageData(0, 0, width, height).data).toBase64() };
  }, id);
  return { width, height, data: Buffer.from(base64, 'base64') };
}

export const colourCount = ({ data }) => new Set(new Uint32Array(Uint8Array.from(data).buffer)).size;

export const stateIs = (page, text) => page.locator('#state', { hasText: text }).waitFor({ timeout: 120_000 });

/** Speaks as the page does, with no browser. `holds` says which kinds of message it leaves unacknowledged. */
export async function connectPage(url, { holds = () => false, ...options } = {}) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}socket`, options);
  onTestFinished(() => socket.terminate());
  const messages = [];
  const send = (request) => socket.send(JSON.stringify(request));
  socket.on('message', (data) => {
    const end = 4 + data.readUInt32LE();
    const message = { ...JSON.parse(data.subarray(4, end)), body: data.subarray(end) };
    messages.push(message);
    if (!holds(message)) send({ kind: 'ack', of: message.kind });
    socket.emit('heard', message);
  });
  const closed = new Promise((resolve) => socket.once('close', resolve));
  await new Promise((resolve, reject) => socket.once('open', resolve).once('error', reject));

  const all = (kind) => messages.filter((message) => message.kind === kind);
  /** Waits until the newest message of a kind passes a test. */
  const until = (kind, passes = () => true) =>
    new Promise((resolve) => {
      const look = () => {
        const newest = messages.findLast((message) => message.kind === kind);
        if (!newest || !passes(newest)) return;
        socket.off('heard', look);
        resolve(newest);
      };
      socket.on('heard', look);
      look();
    });
  return { socket, messages, send, all, until, closed };
}
