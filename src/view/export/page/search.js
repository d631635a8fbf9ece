// Which functions, and so which stacks, stand out, and where their boxes are.

/** Of a search with more strands than this, only the boxes that can be seen are stepped through. */
const STRANDS_SEARCHED_WHOLLY = 20000;

/** @typedef {(func: Func) => boolean} Matcher */

/**
 * Null if it is no regular expression.
 * @param {string} source
 * @param {string} flags
 * @returns {Matcher | null}
 */
function patternMatcher(source, flags) {
  try {
    const pattern = new RegExp(source, flags.replace(/[gy]/g, ""));
    return (func) => pattern.test(func.name);
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

/**
 * A part of a name or all of an object's, in either case. "…" stands for anything, as in a shortened name.
 * @param {string} query
 * @returns {Matcher}
 */
function textMatcher(query) {
  const text = query.toLowerCase(), parts = text.split(/…|\.\.\./);
  return (func) => {
    const name = func.name.toLowerCase();
    let at = 0;
    return func.object.toLowerCase() === text || parts.every((part) => {
      const found = name.indexOf(part, at);
      at = found + part.length;
      return found >= 0;
    });
  };
}

/**
 * "/.../" is a regular expression. So is text that no name holds: "operator|" is a name, and "malloc|free" is not.
 * @param {string} query
 * @param {Func[]} functions
 */
function matcherFor(query, functions) {
  const [, source, flags] = /^\/(.+)\/([gimsuy]*)$/.exec(query) ?? [];
  if (source) return patternMatcher(source, flags);
  const literal = textMatcher(query);
  // Without these, brackets are more likely a part of a name that is not there.
  if (functions.some(literal) || !/[|^$*+?\\.]|\[.*-.*]/.test(query)) return literal;
  return patternMatcher(query, "i") ?? literal;
}

class Marks {
  /**
   * @param {Profile} profile
   * @param {Matcher} matches
   */
  constructor(profile, matches) {
    const { paths, pathStart, funcOfFrame, strands: { stack: stackOf, command } } = profile;
    const functions = Uint8Array.from(profile.functions, (func) => Number(matches(func)));
    const frames = Uint8Array.from(funcOfFrame, (func) => functions[func]), stacks = new Uint8Array(profile.stackCount);
    for (let stack = 0; stack < stacks.length; stack++)
      for (let at = pathStart[stack]; at < pathStart[stack + 1] && !stacks[stack]; at++) stacks[stack] = frames[paths[at]];
    const strands = new Uint8Array(stackOf.length);
    for (let strand = 0; strand < strands.length; strand++)
      strands[strand] = stacks[stackOf[strand]] | (command[strand] < 0 ? 0 : frames[command[strand]]);
    this.functions = functions;
    this.strands = strands;
  }

  /**
   * @param {Weights} weights
   * @param {Int32Array | null} among  null for all strands
   */
  weigh(weights, among) {
    const amount = new Amount(), { strands } = this;
    for (let i = 0; i < (among ?? strands).length; i++) {
      const strand = among ? among[i] : i;
      if (strands[strand]) amount.add(weights, strand);
    }
    return amount;
  }

  /**
   * The marked boxes within the zoom, widest first, but for those inside another. They are of a tree of their own.
   * @param {Tree} whole
   * @param {Frame[]} zoom
   */
  boxesIn({ profile, weights, shape }, zoom) {
    const tree = new Tree(profile, weights, shape, this.strands), top = tree.find(zoom);
    /** @param {number} least */
    const widerThan = (least) => {
      /** @type {Box[]} */
      const found = [];
      for (const open = top.depth === zoom.length ? [top] : []; open.length; ) {
        const box = /** @type {Box} */ (open.pop());
        for (const child of tree.childrenOf(box, least)) (this.functions[child.frame.func.id] ? found : open).push(child);
      }
      return found;
    };
    const visible = top.strands.length > STRANDS_SEARCHED_WHOLLY ? widerThan(top.width / 2000) : [];
    const boxes = visible.length ? visible : widerThan(0);
    if (!boxes.length && top.depth === zoom.length && this.functions[top.frame.func.id]) boxes.push(top);
    return { boxes: boxes.sort((a, b) => b.width - a.width || a.left - b.left), areAll: !visible.length };
  }
}
