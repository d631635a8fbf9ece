// What each stack weighs, given the chosen event, threads and time.

/**
 * @typedef {{start: number, end: number}} TimeRange  in nanoseconds from the start of the first slot, without the end
 * @typedef {{first: number, last: number}} SlotRange  both are included
 * @typedef {{event: number, threads: Set<number> | null, range: TimeRange | null}} Choice
 */

/**
 * Those that the range touches.
 * @param {TimeRange} range
 * @param {Facts} facts
 * @returns {SlotRange}
 */
function slotsOf({ start, end }, { slotWidth }) {
  return { first: Math.floor(start / slotWidth), last: Math.ceil(end / slotWidth) - 1 };
}

/**
 * @param {SlotRange} slots
 * @param {Facts} facts
 * @returns {TimeRange}
 */
function rangeOf({ first, last }, { slotWidth }) {
  return { start: first * slotWidth, end: (last + 1) * slotWidth };
}

/** In a comparison a stack belongs to one side. */
class Weights {
  /**
   * @param {Profile} profile
   * @param {Choice} choice
   */
  constructor(profile, choice) {
    const { rows, sums, facts } = profile;
    const { first, last } = choice.range ? slotsOf(choice.range, facts) : { first: 0, last: facts.slots };
    this.leafKind = profile.leafKind;
    /** With waits: what each nanosecond adds to the variance, on the new side and in the base. */
    this.grains = [facts.events[choice.event], facts.events[0]].map(({ grain, scale }) => grain * scale);
    this.period = new Float64Array(profile.stackCount);
    this.samples = new Float64Array(profile.stackCount);
    this.isBase = new Uint8Array(profile.stackCount);
    /** Whether they are chosen or not. */
    this.ofThread = new Float64Array(profile.threads.length);
    for (let row = 0; row < facts.rows; row++) {
      const { isBase, scale } = facts.events[rows.event[row]], stack = rows.stack[row];
      if (rows.event[row] !== choice.event && !isBase) continue;
      let period = 0, samples = 0;
      for (let sum = rows.firstSum[row]; sum < rows.firstSum[row + 1]; sum++) {
        if (sums.slot[sum] < first || sums.slot[sum] > last) continue;
        period += sums.period[sum];
        samples += sums.samples[sum];
      }
      this.ofThread[rows.thread[row]] += period;
      if (choice.threads && !choice.threads.has(rows.thread[row])) continue;
      this.period[stack] += period * scale;
      this.samples[stack] += samples;
      this.isBase[stack] = Number(isBase);
    }
    this.total = new Amount();
    for (let stack = 0; stack < profile.stackCount; stack++) this.total.add(this, stack);
  }
}

/** The weight of some stacks. */
class Amount {
  period = 0;
  samples = 0;
  basePeriod = 0;
  baseSamples = 0;
  /** Waits are measured, so their number says nothing of the error. Zero for events without them. */
  varianceWithWaits = 0;
  /** @type {number[] | null} The parts of the period spent off the CPU, as WAIT_KINDS. */
  waits = null;

  /**
   * @param {Weights} weights
   * @param {number} stack
   */
  add(weights, stack) {
    const period = weights.period[stack], wait = weights.leafKind[stack] - Kind.BLOCKED;
    this.varianceWithWaits += period * weights.grains[weights.isBase[stack]];
    if (weights.isBase[stack]) {
      this.basePeriod += period;
      this.baseSamples += weights.samples[stack];
      return;
    }
    this.period += period;
    this.samples += weights.samples[stack];
    if (wait >= 0 && period) (this.waits ??= WAIT_KINDS.map(() => 0))[wait] += period;
  }

  get onCpu() {
    return this.waits ? this.waits.reduce((left, wait) => left - wait, this.period) : this.period;
  }

  get change() {
    return this.period - this.basePeriod;
  }

  /** Whether the change is more than twice the sampling error. */
  get hasChanged() {
    const variance = this.varianceWithWaits ||
      this.period ** 2 / Math.max(this.samples, 1) + this.basePeriod ** 2 / Math.max(this.baseSamples, 1);
    return Math.abs(this.change) > 2 * Math.sqrt(variance);
  }
}

/**
 * For each slot, its period by the kind of code that ran; as Kind.COMMAND, that of the marked stacks.
 * @param {Profile} profile
 * @param {Choice} choice
 * @param {Uint8Array | null} marked
 */
function weighSlots(profile, choice, marked) {
  const { rows, sums, facts } = profile;
  const slots = Array.from({ length: facts.slots }, () => new Float64Array(Kind.COMMAND + 1));
  for (let row = 0; row < facts.rows; row++) {
    if (rows.event[row] !== choice.event || (choice.threads && !choice.threads.has(rows.thread[row]))) continue;
    const stack = rows.stack[row], kind = marked?.[stack] ? Kind.COMMAND : profile.leafKind[stack];
    for (let sum = rows.firstSum[row]; sum < rows.firstSum[row + 1]; sum++) slots[sums.slot[sum]][kind] += sums.period[sum];
  }
  return slots;
}

/** @typedef {{func: Func, self: Amount, total: Amount}} FunctionRow */

/**
 * A recursive function counts once for each stack.
 * @param {Profile} profile
 * @param {Weights} weights
 * @param {Int32Array} stacks
 * @returns {FunctionRow[]}
 */
function weighFunctions(profile, weights, stacks) {
  const { paths, pathStart, funcOfFrame } = profile;
  const rows = profile.functions.map((func) => ({ func, self: new Amount(), total: new Amount() }));
  const lastStack = new Int32Array(rows.length).fill(-1);
  for (const stack of stacks) {
    const end = pathStart[stack + 1];
    rows[funcOfFrame[paths[end - 1]]].self.add(weights, stack);
    for (let at = pathStart[stack]; at < end; at++) {
      const func = funcOfFrame[paths[at]];
      if (lastStack[func] !== stack) rows[func].total.add(weights, stack);
      lastStack[func] = stack;
    }
  }
  return rows.filter(({ func }) => lastStack[func.id] >= 0 && func.kind !== Kind.COMMAND);
}
