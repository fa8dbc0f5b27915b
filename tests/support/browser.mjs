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

/** Whether its start can be seen without scrolling, with nothing on top of it. */
export const isInView = (locator) => locator.evaluate((element) => {
  const { x, y, height } = element.getBoundingClientRect();
  return element.contains(element.ownerDocument.elementFromPoint(x + 8, y + Math.min(height / 2, 10)));
});

export const buttonIn = (within, name) => within.getByRole('button', { name, exact: true });

/** With OPSGATE_SHOTS set to a folder, saves the page as a desktop and as a phone show it. */
export async function shoot(page, name) {
  if (!process.env.OPSGATE_SHOTS) return;
  const before = page.viewportSize();
  for (const [kind, viewport, colorScheme] of [['desktop', { width: 1280, height: 860 }, 'light'], ['phone', { width: 360, height: 740 }, 'dark']]) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: path.join(process.env.OPSGATE_SHOTS, `${name}-${kind}.png`) });
  }
  await page.setViewportSize(before);
}
