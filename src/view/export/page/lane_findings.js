// What people look for first in the lanes: the step where parallel work goes on in one thread, the longest stall, and the slowest call.

/**
 * @typedef {TimeRange & {name: string}} SerialStep  it is named after the program that ran most
 * @typedef {{serial: SerialStep | null, stall: Stretch | null, slowest: Stretch | null}} LaneFindings
 */

/**
 * The longest time in which about one thread ran or could have, where at other times several did.
 * @param {Lanes} lanes
 * @param {TimeRange} whole
 * @returns {SerialStep | null}
 */
function findSerialStep(lanes, whole) {
  const SAMPLES_PER_COLUMN = 8, LEAST_SHARE = 0.03, LEAST_PARALLEL = 1.6, MOST_SERIAL = 1.3, LEAST_SERIAL = 0.5, TIME_SLICES_NS = 50e6;
  const { basis, estimatePeriod } = lanes.facts, length = whole.end - whole.start;
  const columns = basis === Basis.SAMPLES ? clamp(Math.floor(length / estimatePeriod / SAMPLES_PER_COLUMN), 1, 500) : 500;
  // Samples do not show a wait for a CPU, but a thread that is back within a few time slices probably had work.
  const [running, sampled, runnable] = lanes.load(lanes.shown, whole, columns, basis === Basis.SAMPLES ? TIME_SLICES_NS : 0);
  const demand = running.map((threads, column) => threads + sampled[column] + runnable[column]);
  if (demand.filter((threads) => threads >= LEAST_PARALLEL).length < 0.1 * columns) return null;
  let best = { first: 0, count: 0 };
  for (let first = 0, end = 0; first < columns; first = ++end) {
    let sum = 0;
    while (end < columns && demand[end] <= MOST_SERIAL) sum += demand[end++];
    if (end - first > best.count && sum >= LEAST_SERIAL * (end - first)) best = { first, count: end - first };
  }
  if (best.count < LEAST_SHARE * columns) return null;
  const [start, end] = [best.first, best.first + best.count].map((column) => whole.start + Math.round((column * length) / columns));
  const programs = groupBy(lanes.shown.filter((lane) => lane.start < end && lane.end > start), (lane) => lanes.list[lane.leader].name);
  const ran = [...programs].map(([name, members]) => {
    const [[measured], [estimated]] = lanes.load(members, { start, end }, 1);
    return { name, threads: measured + estimated };
  });
  return { start, end, name: ran.reduce((a, b) => (b.threads > a.threads ? b : a)).name };
}

/**
 * The lane's longest pause between two runs, unless it is idle anyway or pauses like that all the time.
 * @param {Lanes} lanes
 * @param {Lane} lane
 * @returns {TimeRange | null}
 */
function findStallOf({ intervals: { start, end, state } }, lane) {
  const LEAST_RUNNING = 0.02, TIMES_THE_USUAL = 10;
  let ran = 0, paused = 0, pauses = 0, lastRun = NaN, from = 0, length = 0;
  for (let at = lane.firstInterval; at < lane.endInterval; at++) {
    if (state[at] > LaneState.SAMPLED) continue;
    const pause = start[at] - lastRun;
    if (pause > 0) [paused, pauses] = [paused + pause, pauses + 1];
    if (pause > length) [from, length] = [lastRun, pause];
    ran += end[at] - start[at];
    lastRun = end[at];
  }
  const standsOut = length * (pauses - 1) >= TIMES_THE_USUAL * (paused - length);
  return length && standsOut && ran >= LEAST_RUNNING * (lane.end - lane.start) ? { start: from, end: from + length } : null;
}

/**
 * Of the longest stall, the longest stretch: the sleep, and not the wait for a CPU after it.
 * @param {Lanes} lanes
 * @param {TimeRange} whole
 */
function findLongestStall(lanes, whole) {
  const { basis, estimatePeriod } = lanes.facts;
  let longest = Math.max((whole.end - whole.start) / 200, basis === Basis.SAMPLES ? 10 * estimatePeriod : 0);
  /** @type {Stretch | null} */
  let found = null;
  for (const lane of lanes.shown) {
    const stall = lane.end - lane.start > longest && findStallOf(lanes, lane);
    if (!stall) continue;
    for (let time = stall.start; time < stall.end; ) {
      const stretch = lanes.stretchAt({ lane, time });
      if (stretch.end - stretch.start > longest) [found, longest] = [stretch, stretch.end - stretch.start];
      time = stretch.end;
    }
  }
  return found;
}

/**
 * Not one that stands for several.
 * @param {Lanes} lanes
 */
function findSlowestCall(lanes) {
  const { start, end, row } = lanes.intervals;
  /** @type {Stretch | null} */
  let found = null;
  for (const lane of lanes.ofCalls)
    for (let at = lane.firstInterval; at < lane.endInterval; at++)
      if (row[at] >= 0 && (!found || end[at] - start[at] > found.end - found.start)) found = lanes.stretchAt({ lane, time: start[at] });
  return found;
}
