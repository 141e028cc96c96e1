// `rayfabric view`, in a browser.
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { openPage } from '../support/browser.js';
import { CORNELL, ROOT, scratch, startRayfabric, succeed } from '../support/command.js';
import { pixelsOf, stateIs } from '../support/live-page.js';

const ENV = { RAYFABRIC_TOKEN: 'view-page' };
const SLOW = { timeout: 120_000 };
const rawOf = (file) => sharp(file).ensureAlpha().raw().toBuffer();

async function view(context, flags, options) {
  const { page, errors } = await openPage(context, { width: 1100, height: 600 }, options);
  const folder = scratch();
  const command = startRayfabric(folder, ['view', CORNELL, '--size', '96x64', '--spp', '8', ...flags], ENV);
  const [, url] = await command.says(/View at (\S+)/);
  await page.goto(url.replace(/\/\/[^:]+/, '//127.0.0.1'));
  return { page, errors, folder, command, url };
}

/** Does something, and waits for the sharp picture of it. Gives the `render` command that the page then offers. */
async function after(page, action) {
  const before = await page.textContent('#command');
  await action();
  await expect.poll(() => page.textContent('#command'), SLOW).not.toBe(before);
  await stateIs(page, 'Finished');
  return page.textContent('#command');
}

async function expectShows(page, folder, command) {
  const env = { PATH: join(ROOT, 'node_modules/.bin') + delimiter + process.env.PATH };
  await succeed('sh', ['-c', command], { cwd: folder, env });
  const rendered = await rawOf(join(folder, 'cornell-view.png'));
  await expect.poll(async () => (await pixelsOf(page)).data.equals(rendered), SLOW).toBe(true);
  return rendered;
}

async function drag(page) {
  await page.mouse.move(300, 300);
  await page.mouse.down();
  await page.mouse.move(340, 310, { steps: 8 });
  await page.mouse.up();
}

test('after moving, the page, its saved file and its command give one picture', async (context) => {
  const { page, errors, folder } = await view(context, ['--transport', 'tcp', '--nodes', '2']);
  await stateIs(page, 'Finished');
  expect(await after(page, () => drag(page))).toContain('--look-from');
  await after(page, () => page.mouse.wheel(0, -200));
  await after(page, () => page.keyboard.press('w', { delay: 150 }));
  expect(await after(page, () => page.mouse.click(380, 300))).toContain('--focus-distance');
  expect(await page.textContent('#focus-label')).toContain('Focus at');
  const command = await after(page, () => page.locator('[name=exposure]').fill('1.5'));
  expect(command).toContain('--exposure 1.5');
  const rendered = await expectShows(page, folder, command);

  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save')]);
  expect(download.suggestedFilename()).toBe('cornell.png');
  expect((await rawOf(readFileSync(await download.path()))).equals(rendered)).toBe(true);
  expect(errors).toEqual([]);
});

test('a lost node is shown, and the view goes on without it, at a keyed address', async (context) => {
  const { page, folder, command, url } = await view(context, ['--listen', '127.0.0.1:0', '--watch-at', '0.0.0.0:0']);
  expect((await fetch(`http://127.0.0.1:${new URL(url).port}/`)).status).toBe(404);
  await stateIs(page, 'Waiting for workers');
  const [, address] = await command.says(/--join (\S+)/);
  const [doomed] = ['doomed', 'sound'].map((name) =>
    startRayfabric(folder, ['worker', '--join', address, '--threads', '1', '--name', name], ENV),
  );
  await expect.poll(() => page.locator('#nodes tr').count(), SLOW).toBe(2);
  await stateIs(page, 'Finished');
  doomed.child.kill('SIGKILL');
  await page.locator('#events .failure', { hasText: 'doomed left' }).waitFor(SLOW);
  await expectShows(page, folder, await after(page, () => drag(page)));

  command.child.kill('SIGINT');
  await stateIs(page, 'Stopped');
  expect((await command.ended).status).toBe(130);
});

test('one finger orbits, and two zoom', async (context) => {
  const { page } = await view(context, [], { hasTouch: true });
  await stateIs(page, 'Finished');
  const session = await page.context().newCDPSession(page);
  const swipe = async (from, to) => {
    const send = (type, xs) =>
      session.send('Input.dispatchTouchEvent', { type, touchPoints: xs.map((x, id) => ({ x, y: 300, id })) });
    await send('touchStart', from);
    await send(
      'touchMove',
      from.map((x, index) => (x + to[index]) / 2),
    );
    await send('touchMove', to);
    await send('touchEnd', []);
  };
  const distanceIn = (command) => {
    const [from, at] = ['from', 'at'].map((end) => new RegExp(`--look-${end}[ =](\\S+)`).exec(command)[1].split(','));
    return Math.hypot(...from.map((value, axis) => value - at[axis]));
  };
  const orbited = distanceIn(await after(page, () => swipe([300], [350])));
  const zoomed = distanceIn(await after(page, () => swipe([300, 400], [250, 450])));
  expect(orbited / zoomed).toBeCloseTo(2, 0);
});
