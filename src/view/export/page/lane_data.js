// Reads the lanes that view/export/page_lanes.c wrote into the page. Times count from the start of the first slot.

/** As enum lane_state, and one more for where a lane has no interval. */
const LaneState = { RUNNING: 0, SAMPLED: 1, RUNNABLE: 2, BLOCKED: 3, CALLING: 4, UNKNOWN: 5 };
/** As enum lane_basis. */
const Basis = { LIVES: 0, SAMPLES: 1, SWITCHES: 2, WAITS: 3 };

/** As WAKER_THREAD: from this kind on, a wake-up was seen. */
const FIRST_SEEN_WAKER = 2;

/**
 * @typedef {object} LaneFacts
 * @property {number} basis
 * @property {number} start
 * @property {number} estimatePeriod
 * @property {number} summedGrain  0 while every interval is as it happened
 * @property {boolean} isExact  whether the page has the time of every sample and wait
 * @property {number} count
 * @property {number} intervals
 * @property {number} samples
 * @property {string[]} texts
 *
 * @typedef {object} Lane  of a thread, or of its timed calls at one depth
 * @property {number} pid
 * @property {number} tid
 * @property {number} leader  the number of the lane of its process's first thread
 * @property {boolean} isShown
 * @property {number} callDepth  from 1 in a lane of calls
 * @property {Lane | null} caller  the thread's own lane, if this is one of calls
 * @property {string} name
 * @property {string} commandLine  of a leader, if it is known
 * @property {number} start
 * @property {number} end
 * @property {number} firstInterval
 * @property {number} endInterval
 * @property {number} firstSample
 * @property {number} endSample
 *
 * @typedef {{lane: Lane, time: number}} Spot
 * @typedef {TimeRange & {lane: Lane, state: number, interval: number}} Stretch  an interval, or with -1 the gap between two
 * @typedef {{time: Float64Array, period: Float64Array, row: Int32Array}} LaneSamples
 */

/**
 * The first index from `first` up to `end` whose value is above the limit; else `end`.
 * @param {Float64Array} rising
 * @param {number} first
 * @param {number} end
 * @param {number} limit
 */
function firstAbove(rising, first, end, limit) {
  while (first < end) {
    const middle = (first + end) >> 1;
    if (rising[middle] > limit) end = middle;
    else first = middle + 1;
  }
  return first;
}

class Lanes {
  /**
   * @param {LaneFacts} facts
   * @param {NumberReader} numbers
   */
  constructor(facts, numbers) {
    const count = facts.intervals;
    this.facts = facts;
    this.numbers = numbers;
    /** Rows and a waker are -1 where there is none. A call has the text of its name in place of a row. */
    this.intervals = {
      start: new Float64Array(count), end: new Float64Array(count), state: new Uint8Array(count),
      row: new Int32Array(count).fill(-1), waker: new Int32Array(count).fill(-1), wakerKind: new Uint8Array(count),
      wakerRow: new Int32Array(count).fill(-1),
    };
    /** @type {Lane[]} */
    this.list = [];
    while (this.list.length < facts.count) this.readLane();
    this.shown = this.list.filter((lane) => lane.isShown && !lane.caller);
    this.ofCalls = this.list.filter((lane) => lane.caller);
    /** @type {LaneSamples | null} */
    this.samplesRead = null;
  }

  readLane() {
    const { numbers, facts } = this, former = this.list.at(-1);
    const pid = numbers.next() | 0, tid = numbers.next() | 0, traits = numbers.next();
    const callDepth = numbers.next(), caller = callDepth ? this.list[numbers.next()] : null;
    const name = facts.texts[numbers.next()], commandLine = facts.texts[numbers.next()];
    const start = facts.start + numbers.next(), end = start + numbers.next();
    const firstSample = former?.endSample ?? 0, endSample = firstSample + numbers.next();
    const firstInterval = former?.endInterval ?? 0, endInterval = firstInterval + numbers.next();
    this.list.push({
      pid, tid, leader: traits >> 1, isShown: Boolean(traits & 1), callDepth, caller, name, commandLine, start, end,
      firstInterval, endInterval, firstSample, endSample,
    });
    for (let at = firstInterval, time = start, { intervals } = this; at < endInterval; at++) {
      const head = numbers.next();
      intervals.state[at] = head & 7;
      intervals.start[at] = time += head & 8 ? numbers.next() : 0;
      intervals.end[at] = time += numbers.next();
      if (!(head & 16)) continue;
      intervals.row[at] = numbers.next();
      const waker = numbers.next();
      intervals.waker[at] = (waker >> 3) - 1;
      intervals.wakerKind[at] = waker & 7;
      if (intervals.wakerKind[at] >= FIRST_SEEN_WAKER) intervals.wakerRow[at] = numbers.next() - 1;
    }
  }

  /** They are many, and the page opens without them. */
  get samples() {
    return (this.samplesRead ??= this.readSamples());
  }

  readSamples() {
    const { numbers } = this, count = this.facts.samples;
    const samples = { time: new Float64Array(count), period: new Float64Array(count), row: new Int32Array(count) };
    let period = 0;
    for (const lane of this.list)
      for (let at = lane.firstSample, time = lane.start, step = 0; at < lane.endSample; at++) {
        const head = numbers.next(), change = Math.floor(head / 4), flags = head - 4 * change;
        step += flags & 2 ? -change : change;
        if (flags & 1) period = numbers.next();
        samples.time[at] = time += step;
        samples.period[at] = period;
        samples.row[at] = numbers.next();
      }
    return samples;
  }

  /**
   * The lane's first interval that ends after the time.
   * @param {Lane} lane
   * @param {number} time
   */
  intervalFrom(lane, time) {
    return firstAbove(this.intervals.end, lane.firstInterval, lane.endInterval, time);
  }

  /**
   * The lane's first sample that is not before the time.
   * @param {Lane} lane
   * @param {number} time
   */
  sampleFrom(lane, time) {
    return firstAbove(this.samples.time, lane.firstSample, lane.endSample, Math.ceil(time) - 1);
  }

  /**
   * @param {Spot} spot
   * @returns {Stretch}
   */
  stretchAt({ lane, time }) {
    const { start, end, state } = this.intervals, at = this.intervalFrom(lane, time), hasNext = at < lane.endInterval;
    if (hasNext && start[at] <= time) return { lane, start: start[at], end: end[at], state: state[at], interval: at };
    return {
      lane, start: at > lane.firstInterval ? end[at - 1] : lane.start, end: hasNext ? start[at] : lane.end,
      state: LaneState.UNKNOWN, interval: -1,
    };
  }

  /**
   * The interval of the sleep that the spot's thread ended just then, or -1.
   * @param {Spot} spot
   */
  sleepEndedAt({ lane, time }) {
    const { end, waker } = this.intervals;
    let at = end.indexOf(time + 1);
    while (at >= 0 && this.list[waker[at]] !== lane) at = end.indexOf(time + 1, at + 1);
    return at;
  }

  /** @param {number} interval  of a lane of calls */
  callName(interval) {
    return this.facts.texts[this.intervals.row[interval]] ?? "Several calls";
  }

  /**
   * Calls `add` for each sample in the range, and for the part of each wait. As in a slot, a wait is a sample where it ends.
   * @param {TimeRange} range
   * @param {(row: number, period: number, samples: number) => void} add
   */
  weigh(range, add) {
    const { samples, intervals: { start, end, row } } = this;
    for (const lane of range.start < range.end ? this.list : []) {
      if (lane.caller || lane.end < range.start || lane.start >= range.end) continue;
      for (let at = this.sampleFrom(lane, range.start); at < lane.endSample && samples.time[at] < range.end; at++)
        add(samples.row[at], samples.period[at], 1);
      if (this.facts.basis !== Basis.WAITS) continue;
      for (let at = this.intervalFrom(lane, range.start); at < lane.endInterval && start[at] < range.end; at++)
        if (row[at] >= 0) add(row[at], Math.min(end[at], range.end) - Math.max(start[at], range.start), Number(end[at] <= range.end));
    }
  }

  /**
   * For each state, how many of these threads were in it, on average over each of so many equal parts of the range.
   * @param {Lane[]} lanes
   * @param {TimeRange} range
   * @param {number} columns
   * @param {number} [bridge]  an interval lasts until the next, if the gap is shorter than this
   */
  load(lanes, range, columns, bridge = 0) {
    const { start, end, state } = this.intervals, scale = columns / (range.end - range.start);
    // First each holds its change from the column before, so that a long interval costs no more than a short one.
    const loads = Object.values(LaneState).map(() => new Float64Array(columns + 2));
    /** @type {(changes: Float64Array, time: number, change: number) => void} */
    const step = (changes, time, change) => {
      const place = clamp((time - range.start) * scale, 0, columns), column = Math.floor(place);
      changes[column] += change * (column + 1 - place);
      changes[column + 1] += change * (place - column);
    };
    for (const lane of lanes) {
      if (lane.end < range.start || lane.start >= range.end) continue;
      step(loads[LaneState.UNKNOWN], lane.start, 1);
      step(loads[LaneState.UNKNOWN], lane.end, -1);
      for (let at = this.intervalFrom(lane, range.start); at < lane.endInterval && start[at] < range.end; at++) {
        step(loads[state[at]], start[at], 1);
        step(loads[state[at]], at + 1 < lane.endInterval && start[at + 1] - end[at] < bridge ? start[at + 1] : end[at], -1);
      }
    }
    for (const load of loads) for (let column = 1; column < columns; column++) load[column] += load[column - 1];
    for (let column = 0; column < columns; column++)
      for (let known = 0; known < LaneState.UNKNOWN; known++) loads[LaneState.UNKNOWN][column] -= loads[known][column];
    return loads.map((load) => load.subarray(0, columns));
  }
}
