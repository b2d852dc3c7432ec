// Drives the page as a reader would, and holds what it shows to the rows of the commands.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { addressed, cells, CHECKOUT, drawn, finish, folder, picture, report, rows, sqtt, visit } from "./browser.js";

/** @import { Page } from "playwright-core" */

const TRACES = join(CHECKOUT, "../shared/traces");
const SAMPLE = join(CHECKOUT, "samples/matmul");
const samplePage = report(SAMPLE);
/** The costliest is first. */
const hotspots = rows("hotspots", SAMPLE);

const CHOSEN_ROW = '#listing [aria-selected="true"]';
/** The cells of a row of the listing. */
const [ADDRESS, TEXT, HITS, CYCLES] = [0, 2, 4, 7];

const grouped = (/** @type {number} */ value) => value.toLocaleString("en-US");
const cost = (/** @type {Record<string, any>} */ row) => row.latency + row.idle;
const lineOf = (/** @type {Record<string, any>} */ row) => row.source.split(":").at(-1);

/**
 * Clicks the instruction at an address, wherever it is in the listing.
 * @param {Page} page
 * @param {string} address
 */
async function clickInstruction(page, address) {
  await page.fill("#search", `${address} `);
  await page.locator("#listing .row", { hasText: address }).click();
  await page.fill("#search", "");
}

/**
 * The addresses of the marked instructions, in all of the listing.
 * @param {Page} page
 */
async function markedAddresses(page) {
  await page.$eval("#panes", (panes) => (panes.style.height = "20000px"));
  return (await cells(page, "#listing .marked")).map((row) => row[ADDRESS]).sort();
}

after(finish);

test("the verdict, the kernels, occupancy and the causes are those of the commands", () =>
  visit(samplePage, async (page) => {
    const [{ kernels }] = rows("summary", SAMPLE);
    assert.match(await page.innerText("#verdicts"), /Complete/);
    const [[name, dispatches, cycles]] = await cells(page, "#kernel-rows tr");
    assert.deepEqual(
      [name, dispatches, cycles],
      [kernels[0].name, ...[kernels[0].dispatches, kernels[0].cycles].map(grouped)],
    );
    const causes = rows("hotspots", SAMPLE, "--by", "cause").map((row) => grouped(row.cycles));
    assert.deepEqual(
      (await cells(page, "#causes tr")).map((row) => row[1]),
      causes,
    );
    const painted = await page.$eval("#occupancy", (element) => {
      const canvas = /** @type {HTMLCanvasElement} */ (element);
      const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
      return [...pixels].filter((value, position) => position % 4 === 3 && value > 0).length / (pixels.length / 4);
    });
    assert.ok(painted > 0.2, `${painted} of the plot is painted`);
  }));

test("the listing is shaded by cost, sorts, searches and shows its loops", () =>
  visit(samplePage, async (page) => {
    const [chosen] = await cells(page, CHOSEN_ROW);
    assert.deepEqual(
      [chosen[ADDRESS], chosen[TEXT], chosen[HITS]],
      [hotspots[0].address, hotspots[0].instruction, grouped(hotspots[0].hits)],
    );

    await page.click('[data-sort="cost"]');
    const sorted = (await cells(page, "#listing .row")).slice(0, 10);
    assert.deepEqual(
      sorted.map((row) => row[CYCLES]),
      hotspots.slice(0, 10).map(cost).map(grouped),
    );
    const shades = await page.$$eval("#listing .row", (found) =>
      found.map((row) => parseInt(row.style.getPropertyValue("--shade"))),
    );
    assert.ok(shades[0] > shades[15] && shades.every((shade, position) => shade <= (shades[position - 1] ?? 100)));
    await page.click('[data-sort="cost"]');
    await page.check("#only-hit");
    assert.equal((await cells(page, "#listing .row"))[0][CYCLES], grouped(Math.min(...hotspots.map(cost))));

    await page.fill("#search", "GLOBAL_load");
    const loads = hotspots.filter((row) => row.instruction.includes("global_load"));
    assert.match(await page.innerText("#row-count"), new RegExp(`^${loads.length} of `));
    assert.ok((await cells(page, "#listing .row")).every((row) => row[TEXT].includes("global_load")));
    await page.fill("#search", "");

    const [loop] = rows("hotspots", SAMPLE, "--by", "loop");
    await page.selectOption("#loop", { index: 1 });
    assert.match(await page.innerText("#loop option:checked"), new RegExp(`^loop at ${loop.address}:`));
    await page.$eval("#panes", (panes) => (panes.style.height = "20000px"));
    const inLoop = (await cells(page, "#listing .row")).map((row) => Number(row[CYCLES].replaceAll(",", "")));
    assert.equal(
      inLoop.reduce((sum, cycles) => sum + cycles),
      cost(loop),
    );
    assert.equal(await page.locator("#listing .loops:has(i)").count(), inLoop.length);
  }));

test("an instruction marks its line, and a line its instructions", () =>
  visit(samplePage, async (page) => {
    const other = hotspots.find((row) => row.source && row.source !== hotspots[0].source);
    assert.ok(other);
    await clickInstruction(page, other.address);
    const text = readFileSync(join(SAMPLE, "matmul.cl"), "utf8").split("\n")[lineOf(other) - 1];
    assert.deepEqual(
      (await cells(page, "#source .marked")).map((row) => row.slice(1)),
      [[lineOf(other), text]],
    );

    await page.click("#source .marked");
    await page.check("#only-hit");
    const ofLine = hotspots.filter((row) => row.source === other.source).map((row) => row.address);
    assert.deepEqual(await markedAddresses(page), ofLine.sort());
  }));

test("a wait marks its loads", () =>
  visit(samplePage, async (page) => {
    const wait = hotspots.find((row) => row.waited_for);
    assert.ok(wait);
    await clickInstruction(page, wait.address);
    const loads = wait.waited_for.split(" ");
    assert.deepEqual(await markedAddresses(page), loads.sort());
    await page.locator("#chosen div", { hasText: "waited for" }).getByRole("button").first().click();
    assert.ok(loads.includes((await cells(page, CHOSEN_ROW))[0][ADDRESS]));
  }));

test("the waves zoom and pan, and a mark leads to its instruction", () =>
  visit(samplePage, async (page) => {
    const span = async () => (await addressed(page)).span.split("_").map(Number);
    const whole = await picture(page);
    await page.hover("#waves", { position: { x: 300, y: 9 } });
    await page.mouse.wheel(0, -200);
    await page.click("#zoom-in");
    const [from, to] = await span();
    assert.notEqual(await picture(page), whole);

    await page.dragAndDrop("#waves", "#waves", { sourcePosition: { x: 700, y: 9 }, targetPosition: { x: 500, y: 9 } });
    const [laterFrom, laterTo] = await span();
    assert.ok(laterFrom > from && laterTo - laterFrom === to - from);
    await page.click("#zoom-all");
    assert.equal(await picture(page), whole);

    await page.check("#line-up");
    await page.fill("#search", "nothing matches this");
    await page.click("#waves", { position: { x: 400, y: 9 } });
    const told = /cycle ([\d,]+) of .*SIMD (\d+), slot (\d+), in the slowest/.exec(await page.innerText("#mark"));
    assert.ok(told);
    const [time, simd, slot] = told.slice(1).map((figure) => Number(figure.replaceAll(",", "")));
    const records = rows("instructions", SAMPLE).filter(
      (row) => row.time === time && row.simd === simd && row.slot === slot,
    );
    assert.ok(records.map((row) => row.address).includes((await cells(page, CHOSEN_ROW))[0][ADDRESS]));
  }));

test("the keyboard does it all, and the address brings it back", () =>
  visit(samplePage, async (page) => {
    const press = async (/** @type {string} */ keys) => {
      for (const key of keys.split(" ")) await page.keyboard.press(key);
    };
    const tabTo = async (/** @type {string} */ selector) => {
      for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
        assert.ok(presses < 40, `Tab does not reach ${selector}`);
        await press("Tab");
      }
    };
    await press("/ v _ Enter ArrowDown ArrowDown");
    const listed = await cells(page, "#listing .row");
    assert.deepEqual(await cells(page, CHOSEN_ROW), [listed[2]]);
    await tabTo("#source");
    await press("Home ArrowDown");
    assert.equal((await cells(page, '#source [aria-selected="true"]'))[0][1], "2");
    await tabTo("#lanes");
    await press("ArrowRight ArrowRight ArrowRight + + Shift+ArrowRight ArrowDown");
    await press("/");
    await tabTo('[data-sort="hits"]');
    await press("Enter");

    const address = await addressed(page);
    assert.deepEqual(
      ["mark", "row", "sort", "span"].filter((key) => !address[key]),
      [],
    );
    const shown = async () => [await page.innerText("#chosen"), await page.innerText("#mark"), await picture(page)];
    const before = await shown();
    await page.reload();
    assert.deepEqual(await shown(), before);
    assert.equal(await page.getAttribute('[data-sort="hits"]', "aria-pressed"), "true");
  }));

test("an address that means nothing here shows the page as at first", () =>
  visit(samplePage, async (page) => {
    const first = await page.innerText("#chosen");
    const keys = ["run", "kernel", "row", "line", "file", "sort", "loop", "span", "theme"];
    for (const value of ["99999999", "-1", "constructor", "1e999_%", "9.9"]) {
      await page.evaluate((hash) => (location.hash = hash), keys.map((key) => `${key}=${value}`).join("&"));
      await drawn(page);
      assert.equal(await page.innerText("#chosen"), first, value);
    }
    await page.evaluate(() => (location.hash = "mark=0.99999999"));
    await drawn(page);
    assert.equal(await page.innerText("#mark"), "");
  }));

test("light and dark follow the system, unless one is chosen", () =>
  visit(samplePage, async (page) => {
    const looks = async () => [
      await picture(page),
      await page.$eval("body", (body) => getComputedStyle(body).backgroundColor),
    ];
    const light = await looks();
    await page.emulateMedia({ colorScheme: "dark" });
    const dark = await looks();
    assert.ok(dark[0] !== light[0] && dark[1] !== light[1]);
    await page.selectOption("#theme", "light");
    assert.deepEqual(await looks(), light);
  }));

test("names, paths and source are text, in the comparison too", async () => {
  const markup = "</script><b>";
  const text = `<!-- <script> ${markup}<img src=x onerror=alert(1)> &amp; /* script */`;
  const sides = ["narrow-loads", "wide-loads"].map((side) => {
    const copy = join(folder, `<i>${side}`);
    cpSync(join(TRACES, "pair", side), copy, { recursive: true });
    execFileSync("chmod", ["-R", "u+w", copy]);
    const listing = execFileSync("find", [copy, "-name", "code.json"], { encoding: "utf8" }).trim();
    const { code } = JSON.parse(readFileSync(listing, "utf8"));
    code[0][0] = `; ${markup}`;
    code.slice(1).forEach((/** @type {unknown[]} */ row) => (row[3] = "/built/<u>k.hip:1"));
    writeFileSync(listing, JSON.stringify({ code }));
    return copy;
  });
  const root = join(folder, "root");
  mkdirSync(root);
  writeFileSync(join(root, "<u>k.hip"), text);
  await visit(report(sides[1], "--against", sides[0], "--source-root", root), async (page) => {
    assert.equal(await page.innerText("#kernel-rows button"), markup);
    assert.equal((await cells(page, "#source .row"))[0][2], text);
    assert.match(await page.innerText("#run-name"), /<i>wide-loads/);
    const comparison = await page.innerText("#comparison");
    for (const part of [markup, "Slower", "1,068", "16,968", "waiting to issue to vector memory", "<u>k.hip:1"]) {
      assert.ok(comparison.includes(part), part);
    }
    assert.deepEqual([await page.locator("img, u").count(), await page.locator("script").count()], [0, 2]);
  });
});

test("every run and kernel of real captures shows, with code or without", async () => {
  const captures = [
    "rocprofv3/hipkittens",
    "pkl/gfx1200_sync0.pkl",
    "rgp/gfx1100_gemm0.rgp",
    "../faults/graphics-waves",
  ];
  const paths = [...captures.map((path) => join(TRACES, path)), join(CHECKOUT, "samples/gfx12.att")];
  await visit(report(...paths), async (page) => {
    const runs = rows("summary", ...paths);
    assert.equal(await page.locator("#run option").count(), runs.length);
    for (const [index, run] of runs.entries()) {
      await page.selectOption("#run", { index });
      const shown = await cells(page, "#kernel-rows tr");
      assert.deepEqual(
        shown.map((row) => row[4]),
        run.kernels.map((/** @type {{ waves: number }} */ kernel) => grouped(kernel.waves)),
      );
      for (const kernel of await page.locator("#kernel-rows button").all()) {
        await kernel.click();
        assert.equal(await kernel.getAttribute("aria-pressed"), "true");
        if (await page.isVisible("#waves")) await page.click("#slowest");
      }
    }
  });
});

test("a kernel of 50,000 instructions makes a small page, with few elements", async () => {
  const body = Array.from({ length: 12_500 }, (_, step) => [
    `global_load_b32 v${step % 200}, v0, s[0:1] offset:${4 * step}`,
    `v_add_f32 v201, ${step}.5, v${step % 199}`,
    "s_wait_loadcnt 0",
    `v_fma_f32 v${step % 197}, v${step % 193}, v201, v${step % 191}`,
  ]);
  const lines = [
    ".globl large",
    ".p2align 8",
    ".type large,@function",
    "large:",
    ...body.flat(),
    "s_endpgm",
    ".size large, .-large",
  ];
  const [source, object, code, trace] = ["large.s", "large.o", "large.co", "large.att"].map((name) =>
    join(folder, name),
  );
  writeFileSync(source, `${lines.join("\n")}\n`);
  const llvm = (/** @type {string} */ tool) => join(process.env.SQTT_LLVM ?? "", "bin", tool);
  execFileSync(llvm("llvm-mc"), ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1201", "-filetype=obj", source, "-o", object]);
  execFileSync(llvm("ld.lld"), ["-shared", object, "-o", code]);
  sqtt("synth", "--code", code, "--size", "3MiB", "--dispatches", "1", "-o", trace);
  const path = report(trace, "--code", code);
  assert.ok(statSync(path).size <= 10 << 20);
  await visit(path, async (page) => {
    assert.equal(await page.innerText("#row-count"), "50,001 instructions");
    await page.press("#listing", "End");
    assert.equal((await cells(page, CHOSEN_ROW))[0][TEXT], "s_endpgm");
    assert.match(await page.innerText("#waves-facts"), /cut short/);
    assert.ok((await page.locator("*").count()) < 2000);
  });
});
