// The parts around the graph that show the state: totals, switches, limits and the legend.

/**
 * @param {App} app
 * @param {Box} zoom
 */
function showControls(app, zoom) {
  const { state, weights: { total }, event } = app;
  const pressed = { "top-down": !state.inverted, inverted: state.inverted, before: state.byBase, after: !state.byBase };
  for (const [id, value] of Object.entries(pressed)) byId(id).setAttribute("aria-pressed", String(value));
  /** @type {HTMLSelectElement} */ (byId("event")).selectedIndex = state.event;

  const amount = `${formatPeriod(total.period, event)} of ${event.name}`;
  byId("total").textContent = app.profile.isComparison ? `${amount}, from ${formatPeriod(total.basePeriod, event)}`
    : total.period ? `${amount}, ${counted(total.samples, "sample")}` : `No samples of ${event.name} in this selection`;

  const search = /** @type {HTMLInputElement} */ (byId("search"));
  if (search.value !== state.query) search.value = state.query;
  showMatches(app, zoom);
  showLimits(app, zoom);
  showLegend(app);
}

/**
 * What the search has found, or why that is nothing.
 * @param {App} app
 * @param {Box} zoom
 */
function describeMatches({ profile, weights, found, state }, zoom) {
  if (!found) return "not a valid regular expression";
  if (!found.functions.includes(1)) return profile.functions.some(({ name }) => name === MERGED_FUNCTIONS) ? "no such name, or too small" : "no such name";
  const all = found.weigh(weights, null), { total } = weights, isNarrowed = zoom.parent || state.root;
  if (!all.period && !all.basePeriod) return "none in this selection";
  const side = state.byBase ? "basePeriod" : "period", ofAll = `${formatShare(all[side], total[side])} of all`;
  const bound = profile.hasMergedCalls ? "at least " : "";
  if (isNarrowed) return `${bound}${formatShare(found.weigh(weights, zoom.strands)[side], zoom.width)} of the zoom, ${ofAll}`;
  if (!profile.isComparison) return bound + ofAll;
  return `${all.basePeriod ? `${formatShare(all.basePeriod, total.basePeriod)} before` : "new"}, ${all.period ? `${formatShare(all.period, total.period)} after` : "now gone"}`;
}

/**
 * @param {App} app
 * @param {Box} zoom
 */
function showMatches(app, zoom) {
  const { tour, found } = app;
  byId("finding").hidden = !app.state.query.trim();
  byId("matches").textContent = app.state.query.trim() && describeMatches(app, zoom);
  byId("match-steps").hidden = !found?.functions.includes(1);
  byId("match-number").textContent = !tour ? "" : tour.boxes.length ? `${tour.at + 1} of ${tour.areAll ? "" : "the widest "}${formatCount(tour.boxes.length)}` : "no box";
}

/**
 * A button for each choice that hides something, to take it back.
 * @param {App} app
 * @param {Box} zoom
 */
function showLimits(app, zoom) {
  const { threads, range, root, inverted, chosen, byBase } = app.state, { timeline, picker, profile: { facts } } = app;
  /** @type {(label: string, action: () => void, className?: string) => HTMLElement} */
  const button = (label, onclick, className = "limit") => Object.assign(element("button", className, element("span", "", label)), { onclick });
  const named = [chosen, root, zoom.parent].filter(Boolean).length, room = Math.floor(clamp(innerWidth / 24 / named, 16, 48));
  /** @type {(words: string, func: Func, undo: () => void) => HTMLElement} */
  const limitTo = (words, { name }, undo) => Object.assign(button(`${words} ${shorten(name, room)}`, undo), { title: name });
  const buttons = [];
  if (threads) buttons.push(button(picker.choiceInWords, () => app.set({ threads: null })));
  if (range) {
    const isFine = isFinerThanSlots(range, app.profile), slots = slotsOf(range, facts), { start, end } = isFine ? range : rangeOf(slots, facts);
    const [from, to] = isFine ? [start, end].map((time) => formatInstant(time, Math.max((end - start) / 100, 1), facts))
      : [timeline.label(slots.first), timeline.label(slots.last + 1)];
    const option = `--time +${formatSeconds(facts.start + start)},+${formatSeconds(facts.start + end)}`;
    buttons.push(button(`${from} to ${to}`, () => app.set({ range: null })),
      Object.assign(button(option, () => copy(option), "option"), { title: "Copy: every tacho command takes this range so" }));
  }
  if (root) buttons.push(limitTo(`${inverted ? "Callers" : "Callees"} of`, root, () => app.rootAt(null)));
  if (zoom.parent) buttons.push(limitTo("Zoomed to", zoom.frame.func, () => app.set({ zoom: [] })));
  if (chosen) buttons.push(limitTo("Marking", chosen, () => app.set({ chosen: null })));
  const gone = byBase ? 0 : app.functionRows.reduce((sum, { self, total }) => sum + (total.period ? 0 : self.basePeriod), 0);
  if (gone) buttons.push(button(`Show the ${formatShare(gone, app.weights.total.basePeriod)} that has gone`, () => app.set({ byBase: true }), "offer"));
  byId("limits").replaceChildren(...buttons);
}

/** @param {App} app */
function showLegend({ profile }) {
  const kinds = new Set(profile.functions.map((func) => func.kind));
  const entries = profile.isComparison
    ? [[changeColor(1), "More"], [changeColor(-1), "Less"], [changeColor(0), "Within sampling error"]]
    : KIND_LOOKS.flatMap(({ name }, kind) => (kinds.has(kind) && kind !== Kind.COMMAND ? [[kindColor(kind), name]] : []));
  byId("legend").replaceChildren(...entries.map(([color, name]) => element("li", "", swatch(color), name)));
}

/**
 * Shows a message for a few seconds.
 * @param {string} text
 */
function announce(text) {
  byId("announcements").replaceChildren(element("p", "", text));
}

/** @param {string} text */
function copy(text) {
  announce(copyText(text) ? `Copied ${shorten(text, 80)}` : "This browser does not let the page copy.");
}

/** @param {string[]} names  of parts of the address */
function announceUnfit(names) {
  if (names.length) announce(`This page has nothing that fits the address's ${names.join(" and ")}, so that is left out.`);
}

/**
 * What never changes.
 * @param {Profile} profile
 */
function showFacts({ facts: { overview, notes, events }, isComparison, threads }) {
  byId("title").textContent = document.title;
  byId("event").append(...events.map(({ name }) => element("option", "", name)));
  byId("event").hidden = isComparison || events.length < 2;
  byId("threads-button").hidden = isComparison || threads.every(({ tid }) => tid === threads[0].tid);
  byId("widths").hidden = !isComparison;
  byId("note-count").hidden = !notes.length;
  byId("note-count").textContent = counted(notes.length, "note");
  byId("gist").textContent = (notes.length ? notes.map((note) => note.split("\n")[0]) : overview.trim().split(/\n+/)).join(" · ");
  byId("notes").append(...notes.map((note) => element("li", "", note)));
  byId("overview").textContent = overview.trim();
}
