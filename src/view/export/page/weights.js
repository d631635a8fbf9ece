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

/** The sums of some whole slots, by strand. A drag moves their ends, so only what comes or goes is weighed. */
class SlotSums {
  /** The slots from `first` up to `end` are in them. Periods are whole numbers, so taking them away is exact. */
  first = 0;
  end = 0;

  /**
   * @param {Profile} profile
   * @param {Choice} choice
   */
  constructor(profile, { event, threads }) {
    this.profile = profile;
    this.event = event;
    this.threads = threads;
    this.isChosen = threadsChosen(profile, threads);
    this.period = new Float64Array(profile.strands.stack.length);
    this.samples = new Uint32Array(profile.strands.stack.length);
    this.ofThread = new Float64Array(profile.threads.length);
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  moveTo(first, end) {
    if (Math.abs(first - this.first) + Math.abs(end - this.end) > end - first) {
      for (const sums of [this.period, this.samples, this.ofThread]) sums.fill(0);
      this.first = this.end = first;
    }
    for (const event of this.profile.isComparison ? [0, this.event] : [this.event]) {
      this.add(event, this.end, end);
      this.add(event, first, this.first);
    }
    Object.assign(this, { first, end });
  }

  /**
   * Takes the slots away if `to` lies before `from`.
   * @param {number} event
   * @param {number} from
   * @param {number} to
   */
  add(event, from, to) {
    const { profile, isChosen, period: periodOf, samples: samplesOf, ofThread } = this, { strand, thread, period, samples } = profile.sums;
    const sign = to < from ? -1 : 1, end = profile.firstSum(event, Math.max(from, to));
    for (let sum = profile.firstSum(event, Math.min(from, to)); sum < end; sum++) {
      ofThread[thread[sum]] += sign * period[sum];
      if (!isChosen[thread[sum]]) continue;
      periodOf[strand[sum]] += sign * period[sum];
      samplesOf[strand[sum]] += sign * samples[sum];
    }
  }
}

/**
 * By thread.
 * @param {Profile} profile
 * @param {Set<number> | null} threads
 */
function threadsChosen(profile, threads) {
  const isChosen = new Uint8Array(profile.threads.length).fill(Number(!threads));
  for (const thread of threads ?? []) isChosen[thread] = 1;
  return isChosen;
}

/** Sums by strand. */
class Weights {
  /**
   * @param {Profile} profile
   * @param {Choice} choice
   * @param {Weights} [former]  whose work can be built on
   */
  constructor(profile, choice, former) {
    const { strands, facts } = profile, kept = former?.slotSums;
    const { first, last, edges } = choice.range ? divideRange(choice.range, profile) : { first: 0, last: facts.slots - 1, edges: [] };
    this.profile = profile;
    this.leafKind = strands.leafKind;
    this.isBase = strands.isBase;
    this.grains = profile.isComparison ? [facts.events[choice.event], facts.events[0]].map(({ grain, scale }) => grain * scale) : null;
    /** @type {SlotSums} */
    this.slotSums = kept?.event === choice.event && kept.threads === choice.threads ? kept : new SlotSums(profile, choice);
    this.slotSums.moveTo(first, Math.max(last + 1, first));
    this.period = this.slotSums.period.slice();
    this.samples = this.slotSums.samples.slice();
    /** Whether they are chosen or not. */
    this.ofThread = this.slotSums.ofThread.slice();
    for (const edge of edges) this.addEdge(edge);
    if (profile.isComparison) this.period = this.period.map((period, strand) => period * (this.isBase[strand] ? facts.events[0].scale : 1));
    this.ofStacks = this.byStack(null);
    this.total = new Amount();
    for (let stack = 0; stack < profile.stackCount; stack++) this.total.add(this.ofStacks, stack);
  }

  /** @param {TimeRange} edge */
  addEdge(edge) {
    const { rows, lanes } = this.profile, { event, isChosen } = this.slotSums;
    lanes.weigh(edge, (row, period, samples) => {
      if (rows.event[row] !== event) return;
      this.ofThread[rows.thread[row]] += period;
      if (!isChosen[rows.thread[row]]) return;
      this.period[rows.strand[row]] += period;
      this.samples[rows.strand[row]] += samples;
    });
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
  const { strand, thread, period } = profile.sums, isChosen = threadsChosen(profile, choice.threads);
  const kindOf = profile.strands.leafKind.map((kind, each) => (marked?.[each] ? Kind.COMMAND : kind));
  return Array.from({ length: profile.facts.slots }, (_, slot) => {
    const periods = new Float64Array(Kind.COMMAND + 1);
    for (let sum = profile.firstSum(choice.event, slot), end = profile.firstSum(choice.event, slot + 1); sum < end; sum++)
      if (isChosen[thread[sum]]) periods[kindOf[strand[sum]]] += period[sum];
    return periods;
  });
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
