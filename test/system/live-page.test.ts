import { get } from 'node:http';
import { expect, test } from 'vitest';
import { openPage } from '../support/browser.js';
import { CORNELL, scratch, startRayfabric } from '../support/command.js';

const ENV = { RAYFABRIC_TOKEN: 'live-page' };
const MARKUP = '<b>bold</b> & co';

/** The colours of an image on the page, as the browser has decoded it. */
function coloursOf(page, id) {
  return page.evaluate(async (id) => {
    const image = await createImageBitmap(document.getElementById(id));
    const context = new OffscreenCanvas(image.width, image.height).getContext('2d');
    context.drawImage(image, 0, 0);
    return [...new Set(new Uint32Array(context.getImageData(0, 0, image.width, image.height).data.buffer))];
  }, id);
}

test('the page shows the frame refining, who renders it, and who joins and fails', async (context) => {
  const { page, errors } = await openPage(context);
  const folder = scratch();
  const flags = ['--size', '160x120', '--spp', '16384', '--tile', '8', '--listen', '0', '--watch', '-o', 'a.png'];
  const coordinator = startRayfabric(folder, ['render', CORNELL, ...flags], ENV);
  const [url] = await coordinator.says(/http:\S+/);
  const [, address] = await coordinator.says(/--join (\S+)/);
  await page.goto(url);
  const join = (name) => startRayfabric(folder, ['worker', '--join', address, '--threads', '1', '--name', name], ENV);
  const rows = page.locator('#nodes tr');
  const samplesReach = (count) =>
    expect
      .poll(async () => Number(await page.textContent('#samples')), { timeout: 120_000 })
      .toBeGreaterThanOrEqual(count);

  join('steady');
  await samplesReach(4);
  expect((await coloursOf(page, 'image')).length).toBeGreaterThan(500);
  const oneNode = await coloursOf(page, 'owners');

  const doomed = join(MARKUP);
  await expect
    .poll(async () => (await coloursOf(page, 'owners')).length, { timeout: 120_000 })
    .toBeGreaterThan(oneNode.length);
  expect(await rows.nth(1).locator('.name').textContent()).toBe(MARKUP);
  expect(await rows.nth(0).locator('td').last().textContent()).toMatch(/^[1-9]/);

  doomed.child.kill('SIGKILL');
  await page.locator('#events .failure', { hasText: `${MARKUP} left` }).waitFor();
  expect(await rows.nth(1).textContent()).toContain('gone');
  expect(await page.locator('b').count()).toBe(0);

  const statusFor = (host) =>
    new Promise((resolve) => get(url, { headers: { host } }, (response) => resolve(response.resume().statusCode)));
  expect([await statusFor('localhost'), await statusFor('elsewhere.test')]).toEqual([200, 403]);

  coordinator.child.kill('SIGINT');
  await page.locator('#state', { hasText: 'Stopped' }).waitFor();
  expect((await coordinator.ended).status).toBe(130);
  expect(await page.locator('#image').isVisible()).toBe(true);
  expect(errors).toEqual([]);
});
