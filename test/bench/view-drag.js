// `rayfabric view` in Chromium: pictures a second, their size, and the time from pointer to pixels while dragging.
//
//   node test/bench/view-drag.js SCENE [SCREENSHOT.png] [view's flags]
import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

const [scene, screenshot, ...flags] = process.argv.slice(2);
const DRAG = { seconds: 8, movesASecond: 60 };
const command = fileURLToPath(new URL('../../apps/cli/bin/rayfabric.js', import.meta.url));
const farm = flags.length > 0 ? flags : ['--transport', 'tcp', '--nodes', '2'];
const view = spawn(process.execPath, [command, 'view', scene, ...farm], { stdio: ['ignore', 'inherit', 'pipe'] });
const url = await new Promise((resolve, reject) => {
  let said = '';
  view.stderr.on('data', (text) => {
    said += text;
    if (/View at \S+ /.test(said)) resolve(/View at (\S+)/.exec(said)[1]);
  });
  view.once('exit', () => reject(new Error(said)));
});

const browser = await chromium.launch({ executablePath: '/usr/bin/chromium', args: ['--disable-gpu'] });
try {
  const page = await (await browser.newContext({ viewport: { width: 960, height: 540 } })).newPage();
  await page.addInitScript(recordInPage);
  await page.goto(url);
  await page.waitForFunction(() => Number(document.querySelector('#view-samples').textContent.split(' ')[0]) >= 2);
  await page.mouse.move(340, 280);
  await page.mouse.down();
  await page.evaluate(() => drawn.splice(0));
  for (const startMs = performance.now(); performance.now() - startMs < 1000 * DRAG.seconds; ) {
    const angle = (performance.now() - startMs) / 500;
    const pause = new Promise((resolve) => setTimeout(resolve, 1000 / DRAG.movesASecond));
    await Promise.all([page.mouse.move(340 + 40 * Math.sin(angle), 280 + 15 * Math.sin(0.7 * angle)), pause]);
  }
  const pictures = await page.evaluate(() => drawn.slice());
  await page.mouse.up();
  const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
  const sizes = pictures.toSorted((a, b) => a.width - b.width).map(({ width, height }) => `${width}x${height}`);
  console.log(`${(pictures.length / DRAG.seconds).toFixed(1)} pictures a second`);
  console.log(`median size ${sizes[sizes.length >> 1]}, smallest ${sizes[0]}`);
  console.log(`pointer to pixels: median ${median(pictures.flatMap(({ waits }) => waits)).toFixed(0)} ms`);
  if (screenshot && screenshot !== '-') {
    await page.check('#show-panel');
    await page.locator('#state', { hasText: 'Finished' }).waitFor({ timeout: 120_000 });
    await page.screenshot({ path: screenshot });
  }
} finally {
  await browser.close();
  view.kill('SIGINT');
}

/** Times each pointer event until the first picture that shows it has been drawn, apart from the page's own meter. */
function recordInPage() {
  window.drawn = [];
  const [unsent, unshown] = [[], []];
  const announced = [];
  addEventListener('pointermove', (event) => event.buttons && unsent.push(event.timeStamp), true);
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (text) {
    const { input } = JSON.parse(text);
    if (input !== undefined) unshown.push(...unsent.splice(0).map((ms) => ({ ms, input })));
    if (!this.isHeard) {
      this.addEventListener('message', ({ data }) => {
        const message = JSON.parse(new TextDecoder().decode(data.slice(4, 4 + new DataView(data).getUint32(0, true))));
        if (message.kind === 'picture') announced.push(message.input);
      });
    }
    this.isHeard = true;
    send.call(this, text);
  };
  for (const [context, method] of [
    [CanvasRenderingContext2D.prototype, 'drawImage'],
    [ImageBitmapRenderingContext.prototype, 'transferFromImageBitmap'],
  ]) {
    const draw = context[method];
    context[method] = function (image, ...rest) {
      if (this.canvas.id === 'image') {
        const input = announced.length > 0 ? announced.shift() : -1;
        const shown = unshown.splice(0, unshown.filter((event) => event.input <= input).length);
        drawn.push({ width: image.width, height: image.height, waits: shown.map(({ ms }) => performance.now() - ms) });
      }
      return draw.call(this, image, ...rest);
    };
  }
}
