// The panel beside the table: the callers, callees and hot lines of the function in the status line.

const LINKS_AT_FIRST = 4, LINES_AT_FIRST = 12, PANEL_ENTRIES_AT_ONCE = 100;

/**
 * Amounts by key, in which a stack counts once however often it comes by.
 * @template Key
 */
class Tally {
  /** @type {Map<Key, {key: Key, total: Amount, self: Amount, lastStack: number}>} */
  entries = new Map();

  /** @param {Sums} sums */
  constructor(sums) {
    this.sums = sums;
  }

  /**
   * @param {Key} key
   * @param {number} stack
   * @param {boolean} isLeaf
   */
  add(key, stack, isLeaf = false) {
    let entry = this.entries.get(key);
    if (!entry) this.entries.set(key, (entry = { key, total: new Amount(), self: new Amount(), lastStack: -1 }));
    if (entry.lastStack !== stack) entry.total.add(this.sums, stack);
    if (isLeaf) entry.self.add(this.sums, stack);
    entry.lastStack = stack;
  }

  /** The heaviest first; in a comparison, those that changed most. */
  get ranked() {
    return [...this.entries.values()].sort((a, b) => Math.abs(b.total.change) - Math.abs(a.total.change));
  }
}

/**
 * @param {Profile} profile
 * @param {Sums} sums  by stack
 * @param {Func} func
 */
function weighSurroundings(profile, sums, func) {
  const { paths, pathStart, funcOfFrame, functions } = profile;
  /** @type {{own: Tally<Func>, callers: Tally<Func>, callees: Tally<Func>, lines: Tally<SourceLine | null>}} */
  const found = { own: new Tally(sums), callers: new Tally(sums), callees: new Tally(sums), lines: new Tally(sums) };
  for (let stack = 0; stack < profile.stackCount; stack++) {
    const first = pathStart[stack], last = pathStart[stack + 1] - 1;
    let sites = null;
    for (let at = first; sums.period[stack] && at <= last; at++) {
      if (funcOfFrame[paths[at]] !== func.id) continue;
      if (profile.hasLines) sites ??= profile.sitesOf(stack);
      found.own.add(func, stack, at === last);
      found.lines.add(sites && profile.lineOfSite[sites[at - first]], stack, at === last);
      if (at > first) found.callers.add(functions[funcOfFrame[paths[at - 1]]], stack);
      if (at < last) found.callees.add(functions[funcOfFrame[paths[at + 1]]], stack);
    }
  }
  return found;
}

class Panel {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.lists = byId("surroundings");
    /** @type {unknown[]} What the panel was last made from. */
    this.basis = [];
  }

  /**
   * @param {Func} func
   * @param {Sums} sums  by stack
   * @param {string} scope  says what they cover
   */
  show(func, sums, scope) {
    const { profile, weights, event } = this.app, basis = [func, sums, this.lists.clientWidth], isCode = func.kind !== Kind.COMMAND;
    if (basis.every((part, i) => part === this.basis[i])) return;
    this.basis = basis;
    byId("panel-head").hidden = !isCode;
    byId("panel").scrollTop = 0;
    if (!isCode) return this.lists.replaceChildren(element("p", "hint", "Click a function's box or row to see its callers, its callees and its hot lines."));

    const { own, callers, callees, lines } = weighSurroundings(profile, sums, func);
    const { total, self } = own.ranked[0] ?? { total: new Amount(), self: new Amount() };
    /** @param {Amount} amount */
    const figure = (amount) => (profile.isComparison ? formatChange(amount, event)[0] : `${formatPeriod(amount.period, event)} (${formatShare(amount.period, weights.total.period)})`);
    byId("panel-figures").textContent = `${scope}: total ${profile.hasMergedCalls && !profile.isComparison ? "at least " : ""}${figure(total)}, self ${figure(self)}`;
    byId("panel-name").textContent = func.name;
    byId("panel-name").removeAttribute("title");
    this.lists.replaceChildren(
      this.section("callers", "Callers", callers.ranked, LINKS_AT_FIRST, (entry) => this.link(entry.key, entry.total, total)),
      this.section("callees", "Callees", callees.ranked, LINKS_AT_FIRST, (entry) => this.link(entry.key, entry.total, total)),
      ...(profile.isComparison || func.kind >= Kind.BLOCKED ? [] : [this.hotLines(lines, total)]),
    );
    this.fitNames();
  }

  /** Those that are new have no title yet. All are measured first, so that the page is laid out once. */
  fitNames() {
    const holders = Array.from(byId("panel").querySelectorAll(".name:not([title])"), (holder) => ({ holder, width: holder.clientWidth }));
    for (const { holder, width } of holders) {
      const name = holder.textContent ?? "";
      Object.assign(holder, { title: name, textContent: shorten(name, Math.floor(width / NAME_LETTER_WIDTH) || name.length) });
    }
  }

  /**
   * @template Entry
   * @param {string} id
   * @param {string} title
   * @param {Entry[]} entries
   * @param {number} atFirst
   * @param {(entry: Entry) => HTMLElement} row
   */
  section(id, title, entries, atFirst, row) {
    const more = element("button", "further"), made = Object.assign(element("section", "", element("h3", "", title), more), { id });
    let shown = 0;
    /** @param {number} count */
    const extend = (count) => {
      more.before(...entries.slice(shown, (shown += count)).map(row));
      more.textContent = `${formatCount(Math.max(entries.length - shown, 0))} more`;
      more.hidden = shown >= entries.length;
    };
    more.onclick = () => {
      extend(PANEL_ENTRIES_AT_ONCE);
      this.fitNames();
    };
    extend(atFirst + Number(entries.length === atFirst + 1));
    if (!entries.length) made.append(element("p", "", "None"));
    return made;
  }

  /**
   * The share is of the whole selection, as everywhere, and the bar of the function's own total.
   * @param {Amount} amount
   * @param {Amount} ofFunction
   */
  figure(amount, ofFunction) {
    const { profile, weights, event } = this.app;
    if (profile.isComparison) return element("span", `share ${changeClass(amount)}`, formatChange(amount, event)[0]);
    const made = Object.assign(element("span", "share", formatShare(amount.period, weights.total.period)), { title: formatPeriod(amount.period, event) });
    made.style.setProperty("--share", `${(100 * amount.period) / ofFunction.period}%`);
    return made;
  }

  /**
   * @param {Func} func
   * @param {Amount} amount
   * @param {Amount} ofFunction
   */
  link(func, amount, ofFunction) {
    const made = element("button", "entry", this.figure(amount, ofFunction), element("span", "name", func.name));
    made.onclick = (click) => {
      // The second click of two would hit the next function's list.
      if (click.detail > 1) return;
      this.app.set({ chosen: func });
      byId("panel").focus();
    };
    return made;
  }

  /**
   * A line's total has the calls that it makes.
   * @param {Tally<SourceLine | null>} lines
   * @param {Amount} ofFunction
   */
  hotLines({ ranked }, ofFunction) {
    const { profile: { facts, hasLines }, weights } = this.app, files = new Set(ranked.flatMap(({ key }) => key?.file ?? []));
    const known = files.size > 0, [file] = files.size === 1 ? files : [];
    const made = this.section("lines", "Hot lines", known ? ranked : [], LINES_AT_FIRST, ({ key: line, total, self }) =>
      element("div", "entry", this.figure(total, ofFunction),
        element("span", "self", self.period ? formatShare(self.period, weights.total.period) : ""),
        element("span", "place", !line ? "no line" : file ? String(line.number) : `${line.file}:${line.number}`),
        Object.assign(element("code", "", line?.text.trim() ?? ""), { title: line?.text.trim() ?? "" })));
    if (known) made.firstElementChild?.append(element("small", "", [`total, self${file ? `, line in ${file}` : ""}`, ...(facts.hasSource ? [] : ["--source adds the text"])].join(" · ")));
    else if (ranked.length) made.lastElementChild?.replaceChildren(facts.hasSource || hasLines
      ? "None is known: that takes debug information." : "They need debug information, and either stacks or --source.");
    return made;
  }
}
