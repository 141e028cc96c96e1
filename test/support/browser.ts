import { chromium } from 'playwright-core';
import { onTestFinished } from 'vitest';
import { findTool, requireTools } from './tools.js';

/** A page in the system's Chromium, and the errors that it has logged or thrown. */
export async function openPage(context, viewport = { width: 1400, height: 800 }, options = {}) {
  requireTools(context, 'chromium');
  const browser = await chromium.launch({
    executablePath: findTool('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext({ viewport, ...options })).newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  return { page, errors };
}
