// The call tree. A box is a stretch of one list of stacks, and is divided only when somebody looks into it.

/**
 * @typedef {object} Shape
 * @property {boolean} inverted
 * @property {Func | null} root  only the stacks through this function, from it on
 * @property {boolean} byBase  widths are those of a comparison's base
 */

/** @type {Frame} */
const ROOT_FRAME = { func: { id: -1, name: "all", object: "", kind: Kind.COMMAND }, inlined: false };

class Box {
  amount = new Amount();
  /** In periods. */
  left = 0;
  width = 0;
  /** @type {Box[] | null} */
  children = null;

  /**
   * @param {Frame} frame
   * @param {Box | null} parent
   * @param {Int32Array} stacks
   */
  constructor(frame, parent, stacks) {
    this.frame = frame;
    this.parent = parent;
    this.stacks = stacks;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** The frames that lead here, which find it again in another tree. */
  get path() {
    const frames = [];
    for (let box = /** @type {Box} */ (this); box.parent; box = box.parent) frames.push(box.frame);
    return frames.reverse();
  }
}

class Tree {
  /**
   * @param {Profile} profile
   * @param {Weights} weights
   * @param {Shape} shape
   */
  constructor(profile, weights, shape) {
    this.profile = profile;
    this.weights = weights;
    this.shape = shape;
    this.step = shape.inverted ? -1 : 1;
    /** For each stack: where in the paths it starts, and how many frames it has from there. */
    this.start = new Int32Array(profile.stackCount);
    this.length = new Int32Array(profile.stackCount);
    this.counts = new Int32Array(profile.frames.length + 1);
    const stacks = [];
    for (let stack = 0; stack < profile.stackCount; stack++) if (weights.period[stack] && this.place(stack)) stacks.push(stack);
    this.root = this.makeBox(ROOT_FRAME, null, Int32Array.from(stacks));
  }

  /** @param {number} stack */
  place(stack) {
    const { paths, pathStart, funcOfFrame } = this.profile, { inverted, root } = this.shape;
    let start = inverted ? pathStart[stack + 1] - 1 : pathStart[stack], length = pathStart[stack + 1] - pathStart[stack];
    for (; root && length && funcOfFrame[paths[start]] !== root.id; length--) start += this.step;
    this.start[stack] = start;
    this.length[stack] = length;
    return length > 0;
  }

  /**
   * @param {Frame} frame
   * @param {Box | null} parent
   * @param {Int32Array} stacks
   */
  makeBox(frame, parent, stacks) {
    const box = new Box(frame, parent, stacks);
    for (let i = 0; i < stacks.length; i++) box.amount.add(this.weights, stacks[i]);
    box.width = this.shape.byBase ? box.amount.basePeriod : box.amount.period;
    return box;
  }

  /**
   * The frame plus one, or 0 if the stack has ended.
   * @param {number} stack
   * @param {number} depth
   */
  keyAt(stack, depth) {
    return depth < this.length[stack] ? this.profile.paths[this.start[stack] + this.step * depth] + 1 : 0;
  }

  /**
   * Widest first.
   * @param {Box} box
   */
  childrenOf(box) {
    if (box.children) return box.children;
    const children = this.divide(box).filter((child) => child.width > 0);
    children.sort((a, b) => b.width - a.width || a.frame.func.id - b.frame.func.id);
    let left = box.left;
    for (const child of children) {
      child.left = left;
      left += child.width;
    }
    return (box.children = children);
  }

  /**
   * A counting sort of the box's stacks by their next frame.
   * @param {Box} box
   */
  divide(box) {
    const { counts } = this, { stacks, depth } = box;
    const unsorted = stacks.slice(), keys = unsorted.map((stack) => this.keyAt(stack, depth));
    const present = keys.filter((key) => !counts[key]++);
    let end = 0;
    const parts = Array.from(present, (key) => {
      const first = end;
      end += counts[key];
      counts[key] = first;
      return { key, members: stacks.subarray(first, end) };
    });
    for (let i = 0; i < keys.length; i++) stacks[counts[keys[i]]++] = unsorted[i];
    for (const key of present) counts[key] = 0;
    return parts.filter(({ key }) => key).map(({ key, members }) => this.makeBox(this.profile.frames[key - 1], box, members));
  }

  /**
   * What was sampled in this very frame.
   * @param {Box} box
   */
  selfOf(box) {
    const self = new Amount(), { pathStart } = this.profile;
    if (!box.parent) return self;
    for (const stack of box.stacks)
      if (this.start[stack] + this.step * (box.depth - 1) === pathStart[stack + 1] - 1) self.add(this.weights, stack);
    return self;
  }

  /**
   * The box with this path, or its nearest ancestor here.
   * @param {Frame[]} path
   */
  find(path) {
    let box = this.root;
    for (const frame of path) {
      const child = this.childrenOf(box).find((candidate) => candidate.frame === frame);
      if (!child) break;
      box = child;
    }
    return box;
  }
}
