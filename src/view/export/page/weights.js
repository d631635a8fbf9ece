// What each strand weighs, given the chosen event, threads and time.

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

/**
 * Whether it has edges that are weighed sample by sample, which takes the lanes.
 * @param {TimeRange} range
 * @param {Profile} profile
 */
function isFinerThanSlots({ start, end }, { facts: { slotWidth }, lanes }) {
  return lanes.facts.isExact && lanes.list.length > 0 && (start % slotWidth > 0 || end % slotWidth > 0);
}

/**
 * Into whole slots, which are quick to weigh, and what lies before and after those.
 * @param {TimeRange} range
 * @param {Profile} profile
 * @returns {SlotRange & {edges: TimeRange[]}}
 */
function divideRange(range, profile) {
  const { facts } = profile, slots = { first: Math.ceil(range.start / facts.slotWidth), last: Math.floor(range.end / facts.slotWidth) - 1 };
  if (!isFinerThanSlots(range, profile)) return { ...slotsOf(range, facts), edges: [] };
  const { start, end } = rangeOf(slots, facts);
  return { ...slots, edges: start < end ? [{ start: range.start, end: start }, { start: end, end: range.end }] : [range] };
}

/**
 * By strand or by stack. In a comparison each belongs to one side.
 * @typedef {object} Sums
 * @property {Float64Array} period
 * @property {Uint32Array} samples
 * @property {Uint8Array} leafKind
 * @property {Uint8Array} isBase
 * @property {number[] | null} grains  in a comparison with waits: what each nanosecond adds to the variance, on the new side and in the base
 */

/** Sums by strand. */
class Weights {
  /**
   * @param {Profile} profile
   * @param {Choice} choice
   */
  constructor(profile, choice) {
    const { strands, facts } = profile;
    this.profile = profile;
    this.leafKind = strands.leafKind;
    this.isBase = strands.isBase;
    this.grains = profile.isComparison ? [facts.events[choice.event], facts.events[0]].map(({ grain, scale }) => grain * scale) : null;
    this.period = new Float64Array(strands.stack.length);
    this.samples = new Uint32Array(strands.stack.length);
    /** Whether they are chosen or not. */
    this.ofThread = new Float64Array(profile.threads.length);
    this.addRows(choice);
    this.ofStacks = this.byStack(null);
    this.total = new Amount();
    for (let stack = 0; stack < profile.stackCount; stack++) this.total.add(this.ofStacks, stack);
  }

  /** @param {Choice} choice */
  addRows({ event, threads, range }) {
    const { rows, sums, facts } = this.profile, { ofThread, period: periodOf, samples: samplesOf } = this;
    const { first, last, edges } = range ? divideRange(range, this.profile) : { first: 0, last: facts.slots, edges: [] };
    const scales = Float64Array.from(facts.events, ({ isBase, scale }, i) => (i === event || isBase ? scale : 0));
    const isChosen = Uint8Array.from(this.ofThread, (_, thread) => Number(!threads || threads.has(thread)));
    for (const edge of edges)
      this.profile.lanes.weigh(edge, (row, period, samples) => {
        if (rows.event[row] !== event) return;
        this.ofThread[rows.thread[row]] += period;
        if (!isChosen[rows.thread[row]]) return;
        this.period[rows.strand[row]] += period;
        this.samples[rows.strand[row]] += samples;
      });
    // Factors of 0 and 1, since a branch on the slot would be a guess.
    const inRange = new Uint8Array(facts.slots).fill(1, first, Math.max(last + 1, first));
    const { row: rowOf, slot, period, samples } = sums, { event: eventOf, thread: threadOf, strand: strandOf } = rows;
    for (let sum = 0, count = first <= last ? rowOf.length : 0; sum < count; sum++) {
      const row = rowOf[sum], scale = scales[eventOf[row]], thread = threadOf[row], taken = inRange[slot[sum]], part = period[sum] * taken;
      if (!scale) continue;
      ofThread[thread] += part;
      if (!isChosen[thread]) continue;
      const strand = strandOf[row];
      periodOf[strand] += part * scale;
      samplesOf[strand] += samples[sum] * taken;
    }
  }

  /** @param {Int32Array} strands */
  sum(strands) {
    const amount = new Amount();
    for (let i = 0; i < strands.length; i++) amount.add(this, strands[i]);
    return amount;
  }

  /**
   * @param {Int32Array | null} among  null for all strands
   * @returns {Sums}
   */
  byStack(among) {
    const { stackCount, strands: { stack: stackOf } } = this.profile, count = (among ?? stackOf).length;
    const period = new Float64Array(stackCount), samples = new Uint32Array(stackCount);
    for (let i = 0; i < count; i++) {
      const strand = among ? among[i] : i;
      period[stackOf[strand]] += this.period[strand];
      samples[stackOf[strand]] += this.samples[strand];
    }
    return { period, samples, ...this.profile.stackTraits, grains: this.grains };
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
   * @param {Sums} sums
   * @param {number} index
   */
  add(sums, index) {
    const period = sums.period[index], wait = sums.leafKind[index] - Kind.BLOCKED;
    if (sums.grains) this.varianceWithWaits += period * sums.grains[sums.isBase[index]];
    if (sums.isBase[index]) {
      this.basePeriod += period;
      this.baseSamples += sums.samples[index];
      return;
    }
    this.period += period;
    this.samples += sums.samples[index];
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
 * For each slot, its period by the kind of code that ran; as Kind.COMMAND, that of the marked strands.
 * @param {Profile} profile
 * @param {Choice} choice
 * @param {Uint8Array | null} marked
 */
function weighSlots(profile, choice, marked) {
  const { rows, sums, facts } = profile;
  const kinds = Kind.COMMAND + 1, periods = new Float64Array(facts.slots * kinds);
  const isChosen = Uint8Array.from(profile.threads, (_, thread) => Number(!choice.threads || choice.threads.has(thread)));
  const kindOf = profile.strands.leafKind.map((kind, strand) => (marked?.[strand] ? Kind.COMMAND : kind));
  const { row: rowOf, slot, period } = sums, { event: eventOf, thread: threadOf, strand: strandOf } = rows;
  for (let sum = 0, { event } = choice; sum < rowOf.length; sum++) {
    const row = rowOf[sum];
    if (eventOf[row] === event && isChosen[threadOf[row]]) periods[slot[sum] * kinds + kindOf[strandOf[row]]] += period[sum];
  }
  return Array.from({ length: facts.slots }, (_, i) => periods.subarray(i * kinds, (i + 1) * kinds));
}

/** @typedef {{func: Func, self: Amount, total: Amount}} FunctionRow */

/**
 * A recursive function counts once for each stack.
 * @param {Profile} profile
 * @param {Sums} sums  by stack
 * @returns {FunctionRow[]}
 */
function weighFunctions(profile, sums) {
  const { paths, pathStart, funcOfFrame } = profile;
  /** @type {FunctionRow[]} */
  const rows = [], rowOf = new Int32Array(profile.functions.length), lastStack = new Int32Array(profile.functions.length).fill(-1);
  for (let stack = 0; stack < profile.stackCount; stack++) {
    if (!sums.period[stack]) continue;
    for (let at = pathStart[stack], last = pathStart[stack + 1] - 1; at <= last; at++) {
      const id = funcOfFrame[paths[at]];
      if (lastStack[id] < 0) rowOf[id] = rows.push({ func: profile.functions[id], self: new Amount(), total: new Amount() }) - 1;
      if (lastStack[id] !== stack) rows[rowOf[id]].total.add(sums, stack);
      if (at === last) rows[rowOf[id]].self.add(sums, stack);
      lastStack[id] = stack;
    }
  }
  return rows;
}
