// Headless Chromium on the console.
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';

const executablePath = process.env.CHROMIUM ?? process.env.PATH.split(':')
  .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => path.join(folder, name))).find((file) => fs.existsSync(file));

export const launchBrowser = () => chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });

/** `page.faults` collects script errors, breaches of the content policy, and requests that go elsewhere. */
export async function openConsole(browser, url, options = {}) {
  const page = await (await browser.newContext({ viewport: { width: 1280, height: 860 }, ...options })).newPage();
  page.setDefaultTimeout(60_000);
  page.faults = [];
  page.addresses = [];
  page.on('pageerror', (error) => page.faults.push(error.message));
  page.on('console', (message) => /Content Security Policy|Trusted/.test(message.text()) && page.faults.push(message.text()));
  page.on('request', (request) => (request.url().startsWith(new URL(url).origin) ? page.addresses : page.faults).push(request.url()));
  await page.goto(url);
  return page;
}

export async function signIn(page, token) {
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
  await page.getByRole('navigation').waitFor();
}
