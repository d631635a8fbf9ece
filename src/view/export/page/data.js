// Reads the profile that view/export/flame_page.c wrote into the page.

/** As enum code_kind, and one more for the root and for commands. */
const Kind = {
  USER: 0, LIBRARY: 1, KERNEL: 2, UNNAMED: 3, BLOCKED: 4, PREEMPTED: 5, ALREADY_WAITING: 6, RUNNABLE: 7, UNINTERRUPTIBLE: 8,
  DISK: 9, COMMAND: 10,
};
/** As stack_set.h has them. */
const MERGED_FUNCTIONS = "[small functions]", MERGED_CALLS = "[small calls]";
const WAIT_KINDS = [Kind.BLOCKED, Kind.PREEMPTED, Kind.ALREADY_WAITING, Kind.RUNNABLE, Kind.UNINTERRUPTIBLE, Kind.DISK];

/**
 * @typedef {{name: string, isTime: boolean, isBase: boolean, scale: number, grain: number}} RecordedEvent
 * @typedef {{id: number, name: string, object: string, kind: number}} Func
 * @typedef {{func: Func, inlined: boolean}} Frame
 * @typedef {{file: string, number: number, text: string}} SourceLine
 * @typedef {{pid: number, tid: number, name: string, process: string}} Thread
 *
 * @typedef {object} Facts
 * @property {boolean} inverted
 * @property {boolean} showsCommands  whether each stack starts with its thread's name
 * @property {boolean} hasSource  whether lines come with their text
 * @property {string} overview
 * @property {string[]} notes
 * @property {RecordedEvent[]} events  in a comparison: the base, then the other
 * @property {number} start  of the first slot, in nanoseconds from the start of the recording
 * @property {number} slotWidth  in nanoseconds
 * @property {number} slots
 * @property {number} sites
 * @property {number} nodes
 * @property {number} threads
 * @property {number} rows
 * @property {number} sums
 * @property {LaneFacts} lanes
 * @property {string[]} texts
 */

class NumberReader {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  next() {
    for (let value = 0, scale = 1; ; scale *= 32) {
      const digit = this.text.charCodeAt(this.at++) - 63;
      value += (digit & 31) * scale;
      if (!(digit & 32)) return value;
    }
  }
}

/**
 * A site is a frame at one of its source lines; stacks that differ only in those count as different.
 * A row is an event, a thread and a stack. It has a sum for each slot of time in which it was seen.
 * Sums lie by event and slot, so that a range of time is a stretch of them.
 */
class Profile {
  /**
   * @param {Facts} facts
   * @param {NumberReader} numbers
   */
  constructor(facts, numbers) {
    this.facts = facts;
    this.isComparison = facts.events[0].isBase;
    /** @type {Func[]} */
    this.functions = [];
    /** @type {Frame[]} */
    this.frames = [];
    /** @type {Thread[]} */
    this.threads = [];
    this.frameOfSite = new Int32Array(facts.sites);
    /** @type {(SourceLine | null)[]} */
    this.lineOfSite = [];
    this.siteOfNode = new Int32Array(facts.nodes);
    this.callerOfNode = new Int32Array(facts.nodes);
    this.frameOfNode = new Int32Array(facts.nodes);
    this.depthOfNode = new Int32Array(facts.nodes);
    /** Each stack's frames, root first, from pathStart[stack] up to pathStart[stack + 1]. */
    this.paths = new Int32Array(1024);
    this.pathStart = [0];
    /** @type {number[]} By stack. */
    this.leafKind = [];
    /** @type {number[]} */
    this.eventOfStack = [];
    /** @type {number[]} For each stack, its outer node and then its inner one. */
    this.nodesOfStack = [];
    this.rows = {
      event: new Int32Array(facts.rows),
      thread: new Int32Array(facts.rows),
      stack: new Int32Array(facts.rows),
      strand: new Int32Array(facts.rows),
    };
    /** `strand` holds the row, until makeStrands has run. */
    this.sums = {
      strand: new Int32Array(facts.sums), thread: new Int32Array(facts.sums), samples: new Uint32Array(facts.sums), period: new Float64Array(facts.sums),
    };
    this.sumStart = new Int32Array(facts.events.length * facts.slots + 1);
    this.lastPeriod = 0;
    this.readSites(numbers);
    this.hasLines = this.lineOfSite.some(Boolean);
    /** A function's total then lacks what it has in there. */
    this.hasMergedCalls = this.functions.some(({ name }) => name === MERGED_CALLS);
    this.readNodes(numbers);
    this.readThreads(numbers);
    this.readRows(numbers);
    this.lanes = new Lanes(facts.lanes, numbers);
    this.stackTraits = { leafKind: Uint8Array.from(this.leafKind), isBase: Uint8Array.from(this.eventOfStack, (event) => Number(facts.events[event].isBase)) };
    const shares = sharesOfThreads(this);
    nameProcesses(this.threads, shares);
    /** @type {number[]} */
    this.commandOfThread = addCommands(this, shares);
    /** @type {{stack: Int32Array, command: Int32Array, leafKind: Uint8Array, isBase: Uint8Array}} */
    this.strands = makeStrands(this);
    /** For Tree.divide. The first two are by key, and are left empty. */
    this.scratch = { counts: new Int32Array(this.frames.length + 1), widths: new Float64Array(this.frames.length + 1),
                     keys: new Int32Array(this.strands.stack.length), strands: new Int32Array(this.strands.stack.length) };
    this.funcOfFrame = Int32Array.from(this.frames, (frame) => frame.func.id);
  }

  /**
   * Where the sums of an event's slot start, and those of the slot before it end.
   * @param {number} event
   * @param {number} slot
   */
  firstSum(event, slot) {
    return this.sumStart[event * this.facts.slots + slot];
  }

  get stackCount() {
    return this.leafKind.length;
  }

  /**
   * Sites come sorted, so those of one frame or function are neighbours.
   * @param {string} name
   * @param {string} object
   * @param {number} kind
   * @param {boolean} inlined
   */
  addFrame(name, object, kind, inlined) {
    let func = this.functions[this.functions.length - 1];
    if (!func || func.name !== name || func.object !== object || func.kind !== kind) {
      func = { id: this.functions.length, name, object, kind };
      this.functions.push(func);
    }
    const last = this.frames.at(-1);
    if (last?.func !== func || last.inlined !== inlined) this.frames.push({ func, inlined });
    return this.frames.length - 1;
  }

  /** @param {NumberReader} numbers */
  readSites(numbers) {
    const { texts, sites } = this.facts;
    /** @type {Map<string, SourceLine>} A function's line is one, whether it was inlined or not. */
    const lines = new Map();
    for (let site = 0; site < sites; site++) {
      const name = texts[numbers.next()], object = texts[numbers.next()], traits = numbers.next(), number = numbers.next();
      this.frameOfSite[site] = this.addFrame(name, object, traits >> 1, Boolean(traits & 1));
      const line = number ? { number, file: texts[numbers.next()], text: texts[numbers.next()] } : null, key = line && `${line.file}:${number}:${line.text}`;
      if (line && key && !lines.has(key)) lines.set(key, line);
      this.lineOfSite.push(key ? lines.get(key) ?? null : null);
    }
  }

  /** @param {NumberReader} numbers */
  readNodes(numbers) {
    for (let node = 1; node < this.facts.nodes; node++) {
      this.callerOfNode[node] = node - numbers.next();
      this.siteOfNode[node] = numbers.next();
      this.frameOfNode[node] = this.frameOfSite[this.siteOfNode[node]];
      this.depthOfNode[node] = this.depthOfNode[this.callerOfNode[node]] + 1;
    }
  }

  /** @param {NumberReader} numbers */
  readThreads(numbers) {
    const { texts, threads } = this.facts;
    for (let i = 0; i < threads; i++) {
      const pid = numbers.next() | 0, tid = numbers.next() | 0, name = texts[numbers.next()];
      this.threads.push({ pid, tid, name, process: texts[numbers.next()] });
    }
  }

  /**
   * @param {number} event
   * @param {number} outer
   * @param {number} inner  a node that stands on the outer one
   */
  addStack(event, outer, inner) {
    const end = this.pathStart[this.stackCount] + this.depthOfNode[outer] + this.depthOfNode[inner];
    if (end > this.paths.length) {
      const larger = new Int32Array(2 * end);
      larger.set(this.paths);
      this.paths = larger;
    }
    const { paths, callerOfNode, frameOfNode } = this;
    let at = end;
    for (let node = inner; node; node = callerOfNode[node]) paths[--at] = frameOfNode[node];
    for (let node = outer; node; node = callerOfNode[node]) paths[--at] = frameOfNode[node];
    this.pathStart.push(end);
    this.nodesOfStack.push(outer, inner);
    this.eventOfStack.push(event);
    this.leafKind.push(at < end ? this.frames[paths[end - 1]].func.kind : Kind.UNNAMED);
  }

  /**
   * Root first, as its path.
   * @param {number} stack
   */
  sitesOf(stack) {
    const sites = [];
    for (const part of [1, 0])
      for (let node = this.nodesOfStack[2 * stack + part]; node; node = this.callerOfNode[node]) sites.push(this.siteOfNode[node]);
    return sites.reverse();
  }

  /** @param {NumberReader} numbers */
  readRows(numbers) {
    const { rows, sumStart } = this;
    for (let i = 1; i < sumStart.length; i++) sumStart[i] = sumStart[i - 1] + numbers.next();
    const free = sumStart.slice();
    for (let row = 0, event = 0, outer = 0, inner = -1; row < this.facts.rows; row++) {
      const step = numbers.next(), formerInner = inner;
      if (step % 2) [event, outer] = [numbers.next(), 0];
      outer += Math.floor(step / 2);
      inner = numbers.next();
      if (step || inner !== formerInner) this.addStack(event, outer, inner);
      rows.event[row] = event;
      rows.thread[row] = numbers.next();
      rows.stack[row] = this.stackCount - 1;
      this.readSums(numbers, row, free);
    }
  }

  /**
   * Reads one row's.
   * @param {NumberReader} numbers
   * @param {number} row
   * @param {Int32Array} free  by event and slot: where the next one goes
   */
  readSums(numbers, row, free) {
    for (const { sums, rows } = this, firstSlot = rows.event[row] * this.facts.slots; ; ) {
      const slot = numbers.next(), count = numbers.next(), samples = Math.floor(count / 2), at = free[firstSlot + (slot >> 1)]++;
      sums.strand[at] = row;
      sums.thread[at] = rows.thread[row];
      sums.samples[at] = samples;
      sums.period[at] = count % 2 ? samples * this.lastPeriod : numbers.next();
      if (samples === 1) this.lastPeriod = sums.period[at];
      if (slot & 1) return;
    }
  }
}
