// The list from which threads are chosen: by name, by process, or one by one.

const THREADS_LISTED = 150;

/** @typedef {{label: string | number, members: number[], period: number}} ThreadGroup */

class ThreadPicker {
  /**
   * @param {Thread[]} threads
   * @param {(chosen: Set<number> | null) => void} choose
   */
  constructor(threads, choose) {
    this.threads = threads;
    this.choose = choose;
    this.button = byId("threads-button");
    this.panel = byId("threads");
    this.search = /** @type {HTMLInputElement} */ (byId("thread-search"));
    this.weights = new Float64Array(threads.length);
    /** @type {Set<number> | null} */
    this.chosen = null;
    this.choiceInWords = "All threads";
    this.button.addEventListener("click", () => this.setOpen(this.panel.hidden));
    this.search.addEventListener("input", () => this.list());
    // Wherever the focus has gone, and before the page's own keys.
    document.addEventListener("keydown", (event) => this.panel.hidden || this.press(event), { capture: true });
    document.addEventListener("pointerdown", (event) => {
      if (!event.composedPath().some((each) => each === this.panel || each === this.button)) this.setOpen(false);
    });
  }

  /**
   * @param {Set<number> | null} chosen
   * @param {Float64Array} weights
   */
  show(chosen, weights) {
    this.weights = weights;
    if (chosen !== this.chosen) this.choiceInWords = chosen ? this.describe([...chosen]) : "All threads";
    this.chosen = chosen;
    this.button.textContent = this.choiceInWords;
    if (!this.panel.hidden) this.list();
  }

  /**
   * A thread that changed its name is a member under each.
   * @param {number[]} members
   */
  count(members) {
    return new Set(members.map((member) => this.threads[member].tid)).size;
  }

  /**
   * The heaviest first.
   * @param {number[]} members
   */
  names(members) {
    return [...new Set([...members].sort((a, b) => this.weights[b] - this.weights[a]).map((member) => this.threads[member].name))];
  }

  /** @param {number[]} members */
  describe(members) {
    const threads = members.map((member) => this.threads[member]), count = this.count(members);
    if (count === 1) return `${this.names(members)[0]} ${threads[0].tid}`;
    const names = new Set(threads.map(({ name }) => name)), programs = new Set(threads.map(({ process }) => process));
    const [common] = names.size === 1 ? names : programs.size === 1 ? programs : [];
    return `${common ? `${common}, ` : ""}${counted(count, "thread")}`;
  }

  /** @param {number[]} members  of one thread */
  label(members) {
    const [name, ...others] = this.names(members);
    return `${threadName({ ...this.threads[members[0]], name })}${others.length ? ` (also ${others.slice(0, 3).join(", ")}${others.length > 3 ? "…" : ""})` : ""}`;
  }

  /** @param {boolean} open */
  setOpen(open) {
    this.panel.hidden = !open;
    this.button.setAttribute("aria-expanded", String(open));
    if (!open) return;
    const { left, bottom } = this.button.getBoundingClientRect();
    this.panel.style.left = `${clamp(left, 0, innerWidth - this.panel.offsetWidth - 8)}px`;
    this.panel.style.top = `${bottom + 4}px`;
    this.search.value = "";
    this.list();
    this.search.focus();
  }

  /**
   * Heaviest first, and only those that weigh something.
   * @param {number[]} members
   * @param {(thread: Thread) => string | number} labelOf
   * @returns {ThreadGroup[]}
   */
  group(members, labelOf) {
    const groups = Array.from(groupBy(members, (member) => labelOf(this.threads[member])), ([label, alike]) => (
      { label, members: alike, period: alike.reduce((sum, member) => sum + this.weights[member], 0) }));
    return groups.filter(({ period }) => period).sort((a, b) => b.period - a.period);
  }

  /** The members of the threads that the search finds, under any of their names. */
  find() {
    const query = this.search.value.trim().toLowerCase(), all = [...this.threads.keys()];
    if (!query) return all;
    const tids = new Set(this.threads.filter(({ name, process, pid, tid }) => `${name} ${tid} ${process} ${pid}`.toLowerCase().includes(query)).map(({ tid }) => tid));
    return all.filter((member) => tids.has(this.threads[member].tid));
  }

  list() {
    const whole = this.weights.reduce((a, b) => a + b, 0), programs = this.group(this.find(), (thread) => thread.process).slice(0, THREADS_LISTED);
    const each = Math.max(3, Math.floor(THREADS_LISTED / programs.length / (programs.length > 1 ? 4 : 1)));
    const lines = [this.line("All threads", null, whole, whole)];
    for (const { label, members, period } of programs) {
      const threads = this.group(members, ({ tid }) => tid), several = threads.length > 1;
      if (several) lines.push(this.line(`${label}, ${counted(threads.length, "thread")}`, threads.flatMap((thread) => thread.members), period, whole));
      for (const thread of threads.slice(0, each)) lines.push(this.line(this.label(thread.members), thread.members, thread.period, whole, several));
      if (threads.length > each) lines.push(element("p", "member", `${formatCount(threads.length - each)} more; search to find them`));
    }
    byId("thread-list").replaceChildren(...lines);
  }

  /**
   * @param {string} label
   * @param {number[] | null} members  null for all
   * @param {number} period
   * @param {number} whole
   */
  line(label, members, period, whole, indented = false) {
    const isChosen = members ? members.every((member) => this.chosen?.has(member)) : !this.chosen;
    const button = element("button", indented ? "member" : "", element("span", "", label), element("span", "", formatShare(period, whole)));
    button.style.setProperty("--share", `${members ? (100 * period) / whole : 0}%`);
    button.setAttribute("aria-pressed", String(isChosen));
    button.addEventListener("click", (event) => {
      const adds = members && (event.ctrlKey || event.metaKey || event.shiftKey), chosen = new Set(adds ? this.chosen : null);
      for (const member of members ?? []) if (adds && isChosen) chosen.delete(member); else chosen.add(member);
      if (!adds) this.setOpen(false);
      (adds ? this.search : this.button).focus();
      this.choose(chosen.size ? chosen : null);
    });
    return button;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const stops = [this.search, ...this.panel.querySelectorAll("button")], at = stops.findIndex((stop) => stop === event.target);
    event.stopPropagation();
    if (event.key === "ArrowDown" || event.key === "ArrowUp") stops[Math.max(at + (event.key === "ArrowUp" ? -1 : 1), 0)]?.focus();
    else if (event.key === "Enter" && !at) stops[2]?.click();
    else if (event.key === "Escape") {
      this.setOpen(false);
      this.button.focus();
    } else return;
    event.preventDefault();
  }
}
