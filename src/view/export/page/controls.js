// The parts around the graph that show the state: totals, switches, limits and the legend.

/**
 * @param {App} app
 * @param {Box} zoom
 */
function showControls(app, zoom) {
  const { state, weights: { total }, found, event } = app;
  const pressed = { "top-down": !state.inverted, inverted: state.inverted, before: state.byBase, after: !state.byBase };
  for (const [id, value] of Object.entries(pressed)) byId(id).setAttribute("aria-pressed", String(value));
  /** @type {HTMLSelectElement} */ (byId("event")).selectedIndex = state.event;

  const amount = `${formatPeriod(total.period, event)} of ${event.name}`;
  byId("total").textContent = app.profile.isComparison
    ? `${amount}, from ${formatPeriod(total.basePeriod, event)}`
    : `${amount}, ${counted(total.samples, "sample")}`;

  const search = /** @type {HTMLInputElement} */ (byId("search"));
  if (search.value !== state.query) search.value = state.query;
  const matched = found?.weigh(app.weights);
  byId("matches").textContent = !matched ? state.query && "not valid"
    : state.byBase ? formatShare(matched.basePeriod, total.basePeriod) : formatShare(matched.period, total.period);
  showLimits(app, zoom);
  showLegend(app);
}

/**
 * A button for each choice that hides something, to take it back.
 * @param {App} app
 * @param {Box} zoom
 */
function showLimits(app, zoom) {
  const { threads, range, root, inverted } = app.state, { timeline, picker } = app;
  const slots = range && slotsOf(range, app.profile.facts);
  /** @type {(label: string, undo: () => void) => HTMLElement} */
  const limit = (label, undo) => Object.assign(element("button", "", element("span", "", label)), { onclick: undo });
  byId("limits").replaceChildren(
    ...(threads ? [limit(picker.describe([...threads]), () => app.set({ threads: null }))] : []),
    ...(slots ? [limit(`${timeline.label(slots.first)} to ${timeline.label(slots.last + 1)}`, () => app.set({ range: null }))] : []),
    ...(root ? [limit(`${inverted ? "Callers" : "Callees"} of ${root.name}`, () => app.rootAt(null))] : []),
    ...(zoom.parent ? [limit(`Zoomed to ${zoom.frame.func.name}`, () => app.set({ zoom: [] }))] : []),
  );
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
  byId("announcements").replaceChildren(Object.assign(element("p", "", text), { onanimationend: () => byId("announcements").replaceChildren() }));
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
  byId("threads-button").hidden = isComparison || threads.length < 2;
  byId("widths").hidden = !isComparison;
  byId("note-count").hidden = !notes.length;
  byId("note-count").textContent = counted(notes.length, "note");
  byId("gist").textContent = (notes.length ? notes.map((note) => note.split("\n")[0]) : overview.trim().split(/\n+/)).join(" · ");
  byId("notes").append(...notes.map((note) => element("li", "", note)));
  byId("overview").textContent = overview.trim();
}
