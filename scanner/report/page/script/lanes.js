// Lays the sampled waves out in lanes, finds marks by time, and paints a lane.

import { data } from "./model.js";

/** @import { Code } from "./model.js" */

/**
 * A wave, with its marks by column. Their times count from its start.
 * @typedef {object} Wave
 * @property {number} number its position in the sample
 * @property {PackedWave} packed
 * @property {Int32Array} subjects
 * @property {Float64Array} starts
 * @property {Float64Array} reaches the latest end so far, which never falls, although marks can overlap
 * @property {number} length
 */

/**
 * Waves that share a row of the picture, each at its offset on the axis, in order.
 * @typedef {{ label: string, waves: { wave: Wave, offset: number }[] }} Lane
 */

/**
 * @param {PackedWave} packed
 * @param {number} number
 * @returns {Wave}
 */
export function unpackWave(packed, number) {
  const { marks } = packed;
  const count = marks.length / 4;
  const subjects = new Int32Array(count);
  const starts = new Float64Array(count);
  const reaches = new Float64Array(count);
  let subject = 0;
  let end = 0;
  let reach = 0;
  for (let mark = 0; mark < count; mark++) {
    subject += marks[4 * mark];
    subjects[mark] = subject;
    starts[mark] = end + marks[4 * mark + 1];
    end = starts[mark] + marks[4 * mark + 3];
    reach = Math.max(reach, end);
    reaches[mark] = reach;
  }
  return { number, packed, subjects, starts, reaches, length: Math.max(reach, packed.life) };
}

/**
 * When a mark's idle time begins, when its stall does, when it issues, and when it ends.
 * @param {Wave} wave
 * @param {number} mark
 */
export function timesOf({ packed, starts, reaches }, mark) {
  const start = starts[mark];
  const duration = packed.marks[4 * mark + 3];
  const stall = Math.min(packed.marks[4 * mark + 2], duration);
  return [Math.min(start, mark > 0 ? reaches[mark - 1] : 0), start, start + stall, start + duration];
}

/**
 * The first mark that ends after `time`, or the number of marks if none does.
 * @param {Wave} wave
 * @param {number} time
 */
export function markAfter({ reaches }, time) {
  let low = 0;
  let high = reaches.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reaches[middle] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @param {Code} code
 * @param {number} subject
 */
export function splitOf(code, subject) {
  return subject >= 0 ? code.rows[subject].split : code.traced.unplaced[-1 - subject].split;
}

/**
 * A lane for each slot or, if their starts are lined up, for each wave. Engines need not share a clock, so each one's
 * time counts from its own first wave.
 * @param {Wave[]} waves the slowest first
 * @param {boolean} linesUp
 * @returns {Lane[]}
 */
export function layOut(waves, linesUp) {
  const byEngine = Map.groupBy(waves, (wave) => wave.packed.engine);
  const label = (/** @type {Wave} */ { packed: { engine, simd, slot } }) =>
    `${byEngine.size > 1 ? `engine ${engine} ` : ""}SIMD ${simd} slot ${slot}`;
  if (linesUp) {
    const slowestFirst = waves.toSorted((a, b) => b.packed.life - a.packed.life);
    return slowestFirst.map((wave) => ({ label: label(wave), waves: [{ wave, offset: 0 }] }));
  }
  const lanes = [...byEngine.values()].flatMap((ofEngine) => {
    const inOrder = ofEngine.toSorted((a, b) => a.packed.start - b.packed.start);
    const zero = inOrder[0].packed.start;
    const placed = inOrder.map((wave) => ({ wave, offset: wave.packed.start - zero }));
    return [...Map.groupBy(placed, ({ wave }) => label(wave))].map(([name, ofSlot]) => ({
      label: name,
      waves: ofSlot,
    }));
  });
  return lanes.sort((a, b) => a.label.localeCompare(b.label, "en", { numeric: true }));
}

/**
 * For each pixel of a lane, the cause with most cycles in it or else -1, and whether one of `marked` is there.
 * @param {Lane} lane
 * @param {Code} code
 * @param {{ from: number, to: number, pixels: number }} view
 * @param {Set<number>} marked rows
 */
export function lanePixels(lane, code, { from, to, pixels }, marked) {
  const causes = data.causes.length;
  const cover = new Float32Array(pixels * causes);
  const isMarked = new Uint8Array(pixels);
  const scale = pixels / (to - from);
  for (const { wave, offset } of lane.waves) {
    const pixelAt = (/** @type {number} */ time) => Math.max(0, Math.min(pixels, (offset + time - from) * scale));
    for (let mark = markAfter(wave, from - offset); mark < wave.subjects.length; mark++) {
      const times = timesOf(wave, mark);
      if (offset + times[0] >= to) break;
      const split = splitOf(code, wave.subjects[mark]);
      for (let phase = 0; phase < split.length; phase++) {
        const left = pixelAt(times[phase]);
        const right = pixelAt(times[phase + 1]);
        for (let pixel = Math.floor(left); pixel < right; pixel++) {
          cover[pixel * causes + split[phase]] += Math.min(right, pixel + 1) - Math.max(left, pixel);
        }
      }
      if (marked.has(wave.subjects[mark])) isMarked.fill(1, pixelAt(times[0]), Math.ceil(pixelAt(times[3])));
    }
  }
  const main = new Int8Array(pixels).fill(-1);
  for (let pixel = 0; pixel < pixels; pixel++) {
    let most = 0;
    for (let cause = 0; cause < causes; cause++) {
      if (cover[pixel * causes + cause] <= most) continue;
      most = cover[pixel * causes + cause];
      main[pixel] = cause;
    }
  }
  return { main, isMarked };
}
