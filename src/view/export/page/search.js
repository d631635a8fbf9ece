// Which functions, and so which stacks, stand out.

/**
 * Text is a part of a name or all of an object's, in either case. "/.../" is a regular expression for names.
 * @param {string} query
 * @returns {(func: Func) => boolean}
 * @throws {SyntaxError}
 */
function matcherFor(query) {
  if (/^\/.+\/$/.test(query)) {
    const pattern = new RegExp(query.slice(1, -1));
    return (func) => pattern.test(func.name);
  }
  const text = query.toLowerCase();
  return (func) => func.name.toLowerCase().includes(text) || func.object.toLowerCase() === text;
}

class Marks {
  /**
   * @param {Profile} profile
   * @param {(func: Func) => boolean} matches
   */
  constructor(profile, matches) {
    const { paths, pathStart, funcOfFrame } = profile;
    this.functions = Uint8Array.from(profile.functions, (func) => Number(matches(func)));
    this.stacks = new Uint8Array(profile.stackCount);
    for (let stack = 0; stack < profile.stackCount; stack++)
      for (let at = pathStart[stack]; at < pathStart[stack + 1] && !this.stacks[stack]; at++)
        this.stacks[stack] = this.functions[funcOfFrame[paths[at]]];
  }

  /** @param {Weights} weights */
  weigh(weights) {
    const amount = new Amount();
    this.stacks.forEach((marked, stack) => marked && amount.add(weights, stack));
    return amount;
  }
}
