// The call tree. A box is a stretch of one list of strands, and is divided only as finely as somebody looks into it.

/**
 * @typedef {object} Shape
 * @property {boolean} inverted
 * @property {Func | null} root  only the stacks through this function, from it on
 * @property {boolean} byBase  widths are those of a comparison's base
 */

/** @type {Frame} */
const ROOT_FRAME = { func: { id: -1, name: "all", object: "", kind: Kind.COMMAND }, inlined: false };

/** Places in a stack, beside those of its frames. */
const COMMAND_PLACE = -1, NO_PLACE = -2;

class Box {
  /** In periods. */
  left = 0;
  /** @type {Box[]} Those made so far, widest first. */
  children = [];
  /** Of the callees that are not among them: the widest, and all together. */
  widestLeftOut = Infinity;
  widthLeftOut = 0;
  /** @type {Amount | null} */
  summed = null;

  /**
   * @param {Frame} frame
   * @param {Box | null} parent
   * @param {Weights} weights
   * @param {Int32Array} strands
   * @param {number} width
   */
  constructor(frame, parent, weights, strands, width) {
    this.frame = frame;
    this.parent = parent;
    this.weights = weights;
    this.strands = strands;
    /** The end of the strands, which no child has taken. */
    this.undivided = strands;
    this.width = width;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get amount() {
    return (this.summed ??= this.weights.sum(this.strands));
  }

  /** The frames that lead here, which find it again in another tree. */
  get path() {
    const frames = [];
    for (let box = /** @type {Box} */ (this); box.parent; box = box.parent) frames.push(box.frame);
    return frames.reverse();
  }

  /** Where its last child ends. */
  get childrenEnd() {
    const last = this.children.at(-1);
    return last ? last.left + last.width : this.left;
  }
}

class Tree {
  /**
   * @param {Profile} profile
   * @param {Weights} weights
   * @param {Shape} shape
   * @param {Uint8Array | null} [only]  marks the strands to take
   */
  constructor(profile, weights, shape, only = null) {
    this.profile = profile;
    this.weights = weights;
    this.shape = shape;
    this.step = shape.inverted ? -1 : 1;
    /** For each stack: the place of the frame that is drawn first. */
    this.start = new Int32Array(profile.stackCount);
    for (let stack = 0; stack < profile.stackCount; stack++) this.start[stack] = this.startOf(stack);
    /** By strand. */
    this.widths = profile.isComparison
      ? weights.period.map((period, strand) => (Boolean(weights.isBase[strand]) === shape.byBase ? period : 0)) : weights.period;
    this.root = this.makeRoot(only);
  }

  /** @param {number} stack */
  startOf(stack) {
    const { paths, pathStart, funcOfFrame, facts } = this.profile, { inverted, root } = this.shape;
    const first = pathStart[stack], length = pathStart[stack + 1] - first;
    if (!root) return inverted ? length - 1 : facts.showsCommands ? COMMAND_PLACE : 0;
    if (root.kind === Kind.COMMAND) return COMMAND_PLACE;
    for (let place = inverted ? length - 1 : 0; place >= 0 && place < length; place += this.step)
      if (funcOfFrame[paths[first + place]] === root.id) return place;
    return NO_PLACE;
  }

  /** @param {Uint8Array | null} only */
  makeRoot(only) {
    const { start, widths, weights, shape: { root } } = this, { period } = weights;
    const { strands: { stack, command }, funcOfFrame } = this.profile, ofCommand = root?.kind === Kind.COMMAND ? root.id : -1;
    const taken = new Int32Array(period.length);
    let count = 0, width = 0;
    for (let strand = 0; strand < period.length; strand++) {
      if (!period[strand] || start[stack[strand]] === NO_PLACE || (only && !only[strand])) continue;
      if (ofCommand >= 0 && funcOfFrame[command[strand]] !== ofCommand) continue;
      taken[count++] = strand;
      width += widths[strand];
    }
    const box = new Box(ROOT_FRAME, null, weights, taken.subarray(0, count), width);
    box.summed = root || only ? null : weights.total;
    return box;
  }

  /**
   * Widest first. There may be narrower ones than were asked for.
   * @param {Box} box
   * @param {number} least  width
   */
  childrenOf(box, least) {
    if (box.widestLeftOut && box.widestLeftOut >= least) this.divide(box, least);
    return box.children;
  }

  /**
   * Gives each undivided strand a key: its next frame plus one, or 0 if it has ended. Sums them by key, and returns those that occur.
   * @param {Box} box
   */
  countKeys({ undivided, depth }) {
    const { paths, pathStart, strands: { stack: stackOf, command } } = this.profile, { start, widths } = this;
    const { counts, widths: sums, keys } = this.profile.scratch, onward = this.step * depth, present = [];
    for (let i = 0; i < undivided.length; i++) {
      const strand = undivided[i], stack = stackOf[strand], place = start[stack] + onward, at = pathStart[stack] + place;
      const key = place === COMMAND_PLACE ? command[strand] + 1 : place < 0 || at >= pathStart[stack + 1] ? 0 : paths[at] + 1;
      if (!counts[key]++) present.push(key);
      sums[key] += widths[strand];
      keys[i] = key;
    }
    return present;
  }

  /**
   * A counting sort, which leaves the strands of too narrow callees undivided.
   * @param {Box} box
   * @param {number} least
   */
  divide(box, least) {
    const { counts, widths, keys, strands: unsorted } = this.profile.scratch, { undivided } = box, present = this.countKeys(box);
    const wide = present.filter((key) => key && widths[key] && widths[key] >= least).sort((a, b) => widths[b] - widths[a] || a - b);
    let end = 0;
    for (const key of wide) {
      const first = end, strands = undivided.subarray(first, (end += counts[key]));
      const child = new Box(this.profile.frames[key - 1], box, this.weights, strands, widths[key]);
      child.left = box.childrenEnd;
      box.children.push(child);
      // From here on it tells where the key's next strand goes, and its sign that it has a child.
      counts[key] = ~first;
    }
    box.undivided = undivided.subarray(end);
    if (wide.length && present.length > 1) {
      unsorted.set(undivided);
      for (let i = 0; i < undivided.length; i++) undivided[counts[keys[i]] < 0 ? ~counts[keys[i]]-- : end++] = unsorted[i];
    }
    box.widestLeftOut = box.widthLeftOut = 0;
    for (const key of present) {
      if (key && counts[key] > 0) {
        box.widestLeftOut = Math.max(box.widestLeftOut, widths[key]);
        box.widthLeftOut += widths[key];
      }
      counts[key] = widths[key] = 0;
    }
  }

  /**
   * What was sampled in this very frame.
   * @param {Box} box
   */
  selfOf(box) {
    const self = new Amount(), { pathStart, strands: { stack: stackOf } } = this.profile, onward = this.step * (box.depth - 1);
    if (!box.parent) return self;
    for (let i = 0; i < box.strands.length; i++) {
      const strand = box.strands[i], stack = stackOf[strand];
      if (pathStart[stack] + this.start[stack] + onward === pathStart[stack + 1] - 1) self.add(this.weights, strand);
    }
    return self;
  }

  /**
   * The box with this path, or its nearest ancestor here.
   * @param {Frame[]} path
   */
  find(path) {
    let box = this.root;
    for (const frame of path) {
      /** @param {number} least */
      const among = (least) => this.childrenOf(box, least).find((candidate) => candidate.frame === frame);
      const child = among(box.width / 1000) ?? among(0);
      if (!child) break;
      box = child;
    }
    return box;
  }
}
