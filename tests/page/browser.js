// Makes pages with the `sqtt` that SQTT names, and opens them in the Chromium that is on the PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Page } from "playwright-core" */

export const CHECKOUT = resolve(import.meta.dirname, "../..");
export const folder = mkdtempSync(join(tmpdir(), "sqtt-page-"));

const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});

export async function finish() {
  await browser.close();
  rmSync(folder, { recursive: true });
}

/** @param {string[]} words */
export function sqtt(...words) {
  return execFileSync(process.env.SQTT ?? "sqtt", words, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
}

/**
 * The rows that a command prints.
 * @param {string[]} words
 * @returns {Record<string, any>[]}
 */
export function rows(...words) {
  const lines = sqtt(...words, "--format", "jsonl").trimEnd();
  return lines.split("\n").map((line) => JSON.parse(line));
}

let pages = 0;

/**
 * Writes a page, and gives its path.
 * @param {string[]} words
 */
export function report(...words) {
  const path = join(folder, `${pages++}.html`);
  sqtt("report", ...words, "-o", path);
  return path;
}

/**
 * Opens a page for `use`, and fails if meanwhile it complains, throws, or asks for anything but itself.
 * @param {string} path
 * @param {(page: Page) => Promise<void>} use
 */
export async function visit(path, use) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 1200 }, offline: true });
  const page = await context.newPage();
  const address = pathToFileURL(path).href;
  /** @type {string[]} */
  const troubles = [];
  page.setDefaultTimeout(15_000);
  page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(String(error.stack)));
  page.on("request", (request) => request.url().split("#")[0] === address || troubles.push(request.url()));
  try {
    await page.goto(address);
    await use(page);
  } finally {
    await context.close();
    assert.deepEqual(troubles, []);
  }
}

/**
 * Waits until the page has drawn what it was asked to.
 * @param {Page} page
 */
export async function drawn(page) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/**
 * The texts of the cells of each element that matches, once the page has drawn.
 * @param {Page} page
 * @param {string} selector
 */
export async function cells(page, selector) {
  await drawn(page);
  return page.$$eval(selector, (found) => found.map((row) => [...row.children].map((cell) => cell.textContent)));
}

/**
 * What the address holds, once it has caught up with the page.
 * @param {Page} page
 */
export async function addressed(page) {
  await page.waitForTimeout(450);
  return Object.fromEntries(new URLSearchParams(await page.evaluate(() => location.hash.slice(1))));
}

/**
 * The picture of the waves.
 * @param {Page} page
 */
export async function picture(page) {
  await drawn(page);
  return page.$eval("#waves", (canvas) => /** @type {HTMLCanvasElement} */ (canvas).toDataURL());
}
