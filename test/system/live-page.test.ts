// `render --watch`, in a browser.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { openPage } from '../support/browser.js';
import { CORNELL, scratch, startRayfabric } from '../support/command.js';
import { colourCount, DENOISER_ENV, pixelsOf, requireDenoiser, stateIs } from '../support/live-page.js';

const ENV = { RAYFABRIC_TOKEN: 'live-page', ...DENOISER_ENV };
const MARKUP = '<b>bold</b> & co';
const SLOW = { timeout: 120_000 };

/** A render that has no worker until the test starts one, so that the page sees all of it. */
async function watch(page, flags, { folder = scratch(), scene = CORNELL } = {}) {
  const coordinator = startRayfabric(folder, ['render', scene, '--listen', '0', '--watch', ...flags], ENV);
  const [, url] = await coordinator.says(/Watch at (\S+) until this command ends/);
  const [, address] = await coordinator.says(/--join (\S+)/);
  await page.goto(url.replace(/\/\/[^:]+/, '//127.0.0.1'));
  const addWorker = (name = 'worker') =>
    startRayfabric(folder, ['worker', '--join', address, '--threads', '1', '--name', name], ENV);
  return { folder, coordinator, url, addWorker };
}

test('the page shows the frame refining, who renders it, and who joins and fails', async (context) => {
  const { page, errors } = await openPage(context);
  const flags = ['--size', '160x120', '--spp', '65536', '--tile', '8', '--link', 'HDR', '-o', 'a.png'];
  const { coordinator, url, addWorker } = await watch(page, flags);
  await stateIs(page, 'Waiting for workers');
  expect(await page.textContent('#events .warning')).toContain('--link has no effect on tcp');

  const rows = page.locator('#nodes tr');
  addWorker(MARKUP);
  await expect.poll(async () => Number(await page.textContent('#samples')), SLOW).toBeGreaterThanOrEqual(4);
  expect(colourCount(await pixelsOf(page))).toBeGreaterThan(500);
  expect(await page.textContent('#left')).toMatch(/^\d+:\d\d/);
  expect(await rows.first().locator('td').allTextContents()).toEqual([MARKUP, '1', '100%']);
  const oneNode = colourCount(await pixelsOf(page, 'owners'));

  await page.evaluate(() => getSelection().selectAllChildren(document.querySelector('#nodes .name')));
  const doomed = addWorker(MARKUP);
  await expect.poll(async () => colourCount(await pixelsOf(page, 'owners')), SLOW).toBeGreaterThan(oneNode);
  await expect.poll(() => rows.first().locator('td').last().textContent(), SLOW).not.toBe('100%');
  expect(await rows.locator('.name').allTextContents()).toEqual([MARKUP, `${MARKUP} (node 1)`]);
  expect(await page.evaluate(() => getSelection().toString().trim())).toBe(MARKUP);

  doomed.child.kill('SIGKILL');
  await page.locator('#events .failure', { hasText: `${MARKUP} (node 1) left` }).waitFor(SLOW);
  await rows.nth(1).getByText('gone').waitFor();
  expect(await page.locator('b').count()).toBe(0);

  // Browsers allow a host only six HTTP connections.
  for (let tabs = 1; tabs < 8; tabs++) {
    const tab = await page.context().newPage();
    await tab.goto(url);
    await tab.locator('#image').waitFor(SLOW);
  }
  for (const tab of page.context().pages()) if (tab !== page) await tab.close();

  coordinator.child.kill('SIGSTOP');
  await stateIs(page, 'Not answering');
  coordinator.child.kill('SIGCONT');
  await stateIs(page, 'Rendering');

  coordinator.child.kill('SIGINT');
  await stateIs(page, 'Stopped');
  expect(await page.textContent('#outcome')).toContain('SIGINT');
  expect((await coordinator.ended).status).toBe(130);
  expect(await page.locator('#image').isVisible()).toBe(true);
  expect(errors).toEqual([]);
});

test('a finished render shows the denoised picture that was saved, and fits a phone', async (context) => {
  await requireDenoiser(context);
  const { page, errors } = await openPage(context, { width: 667, height: 320 });
  const flags = ['--size', '64x48', '--spp', '32', '--noise', '0.5', '--denoise', '-o', 'a b.png'];
  const { folder, addWorker } = await watch(page, flags);
  addWorker();
  await stateIs(page, 'Finished');

  const saved = await sharp(join(folder, 'a b.png')).ensureAlpha().raw().toBuffer();
  await expect.poll(async () => (await pixelsOf(page)).data.equals(saved)).toBe(true);
  expect(await page.textContent('#percent')).toBe('100%');
  expect(await page.textContent('#outcome')).toMatch(/^Saved .*a b\.png$/);
  expect(await page.textContent('#samples')).toBe('up to 32');
  expect(await page.textContent('#lifetime')).toContain('has ended');
  expect(await page.locator('#owners').isVisible()).toBe(false);
  for (const [width, height] of [
    [667, 320],
    [360, 640],
  ]) {
    await page.setViewportSize({ width, height });
    const scrolled = await page.evaluate(() => [
      document.documentElement.scrollWidth,
      document.documentElement.scrollHeight,
    ]);
    expect(scrolled).toEqual([width, height]);
    expect(await page.$eval('aside', (aside) => aside.scrollWidth - aside.clientWidth)).toBe(0);
  }
  expect(errors).toEqual([]);
});

test('an animation shows its frame, never falls back, and is whole when it is run again', async (context) => {
  const { page } = await openPage(context);
  const folder = scratch();
  // Its loading waits for the test, since a rerun would otherwise be over before the page had opened.
  const scene = join(folder, 'gated.mjs');
  writeFileSync(
    scene,
    `import { existsSync } from 'node:fs';
     while (!existsSync('go')) await new Promise((resolve) => setTimeout(resolve, 20));
     export { default } from ${JSON.stringify(CORNELL)};`,
  );
  const flags = ['--size', '64x48', '--spp', '96', '--turntable', '--frames', '3-6', '-o', 'f-#.png'];
  async function run() {
    const { coordinator, addWorker } = await watch(page, flags, { folder, scene });
    await stateIs(page, 'Loading the scene');
    await page.evaluate(() => {
      window.seen = [];
      const note = () =>
        seen.push([document.querySelector('#state').textContent, document.querySelector('progress').value]);
      new MutationObserver(note).observe(document.querySelector('header'), { subtree: true, attributes: true });
    });
    writeFileSync(join(folder, 'go'), '');
    addWorker();
    await stateIs(page, 'Finished');
    await coordinator.ended;
    rmSync(join(folder, 'go'));
    expect(await page.textContent('#percent')).toBe('100%');
    return page.evaluate(() => seen);
  }

  const seen = await run();
  const fractions = seen.map(([, fraction]) => fraction);
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  expect(seen.map(([state]) => state)).toContainEqual(expect.stringMatching(/^Rendering · frame [3-6] of 3–6$/));
  expect(await page.textContent('#outcome')).toMatch(/^Saved 4 frames, ending with .*f-6\.png$/);

  await run();
  expect(await page.textContent('#outcome')).toBe('Every frame was finished already.');
});

test('a failure says why, on a page that needs its key', async (context) => {
  const { page } = await openPage(context);
  const flags = ['--size', '32x24', '--spp', '1', '--watch-at', '0.0.0.0:0', '-o', 'a.png'];
  const { folder, coordinator, url, addWorker } = await watch(page, flags);
  await stateIs(page, 'Waiting for workers');
  expect(new URL(url).pathname).toMatch(/^\/[\w-]{22}\/$/);
  expect((await fetch(`http://127.0.0.1:${new URL(url).port}/`)).status).toBe(404);

  // The picture can be rendered, but no longer saved.
  mkdirSync(join(folder, 'a.png/in-the-way'), { recursive: true });
  addWorker();
  await stateIs(page, 'Failed');
  expect(await page.textContent('#outcome')).toMatch(/cannot write .*a\.png/);
  expect(await page.textContent('#percent')).toBe('');
  expect((await coordinator.ended).status).not.toBe(0);
});
