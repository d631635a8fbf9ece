// The mouse and the keyboard.

/** @param {App} app */
function listenToPointer(app) {
  const { graph } = app;
  graph.canvas.addEventListener("mousemove", (event) => {
    const box = graph.boxAt(event);
    if (box && (box !== graph.hovered || byId("tooltip").hidden)) fillTooltip(app.tree, box, app.event);
    graph.hover(box);
    moveTooltip(box && event);
  });
  const leave = () => {
    graph.hover(null);
    moveTooltip(null);
  };
  graph.canvas.addEventListener("mouseleave", leave);
  graph.scroller.addEventListener("scroll", leave);
  graph.canvas.addEventListener("click", (event) => {
    const box = graph.boxAt(event);
    // By the second click of two, another box has come under the pointer.
    if (box && event.detail < 2) app.zoomTo(box);
  });
  byId("splitter").addEventListener("pointerdown", (press) => {
    press.preventDefault();
    byId("below").hidden = false;
    followDrag(press, (move) => (byId("below").style.height = `${clamp(innerHeight - move.clientY, 0, innerHeight - 260)}px`));
  });
}

/** @param {App} app */
function listenToControls(app) {
  const search = /** @type {HTMLInputElement} */ (byId("search")), events = /** @type {HTMLSelectElement} */ (byId("event"));
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  const clicks = {
    "top-down": () => app.invert(false),
    inverted: () => app.invert(true),
    before: () => app.set({ byBase: true }),
    after: () => app.set({ byBase: false }),
    theme: () => {
      app.set({ dark: !app.state.dark });
      rememberTheme(app.state.dark);
    },
    "help-button": () => help.showModal(),
    help: () => help.close(),
    copy: () => app.copyName(),
    join: () => app.join(),
    "next-match": () => app.stepToMatch(1),
    "former-match": () => app.stepToMatch(-1),
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
  search.addEventListener("input", () => app.set({ query: search.value, chosen: null, cursor: null }, "typing"));
  search.addEventListener("change", () => app.address.settle());
  addEventListener("pointerup", () => app.address.settle());
  addEventListener("resize", () => app.show({}));
  events.addEventListener("change", () => app.set({ event: events.selectedIndex }));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", (event) => rememberedTheme() || app.set({ dark: event.matches }));
}

/**
 * The keys that work while the graph has the focus. Sideways, the cursor goes to the next box that can be seen.
 * @param {App} app
 * @returns {Record<string, () => void>}
 */
function graphKeys(app) {
  const { tree, zoom, cursor } = app.graph.scene, box = cursor ?? zoom, level = app.graph.levels[box.depth] ?? [];
  /** @param {Box | null | undefined} target */
  const moveTo = (target) => app.set({ cursor: (target ?? box).path, chosen: null });
  return {
    ArrowUp: () => moveTo(box.parent),
    ArrowDown: () => moveTo(box.depth < zoom.depth ? tree.find(zoom.path.slice(0, box.depth + 1)) : tree.childrenOf(box, 0)[0]),
    ArrowLeft: () => moveTo(level.filter((other) => other.left < box.left).pop()),
    ArrowRight: () => moveTo(level.find((other) => other.left > box.left)),
    Enter: () => app.zoomTo(box),
  };
}

/**
 * @param {App} app
 * @returns {Record<string, () => void>}
 */
function pageKeys(app) {
  const { zoom } = app.graph.scene;
  return {
    "/": () => /** @type {HTMLInputElement} */ (byId("search")).select(),
    "?": () => byId("help-button").click(),
    Escape: () => app.undo(),
    Backspace: () => app.zoomTo(zoom.parent ?? zoom),
    b: () => app.set({ byBase: app.profile.isComparison && !app.state.byBase }),
    c: () => app.copyName(),
    d: () => byId("theme").click(),
    f: () => app.join(),
    i: () => app.invert(!app.state.inverted),
    l: () => app.set({ showsLanes: hasLanes(app.profile) && !app.state.showsLanes }),
    n: () => byId("about").toggleAttribute("open"),
    t: () => byId("below").toggleAttribute("hidden"),
  };
}

/**
 * @param {App} app
 * @param {boolean} backwards
 * @returns {Record<string, () => void>}
 */
function searchKeys(app, backwards) {
  const { scroller } = app.graph;
  return {
    Enter: () => app.stepToMatch(backwards ? -1 : 1),
    ArrowDown: () => scroller.focus(),
    Escape: () => {
      app.set({ query: "" });
      scroller.focus();
    },
  };
}

/** @param {App} app */
function listenToKeys(app) {
  document.addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || byId("help").hasAttribute("open")) return;
    // Buttons have no use for the arrows, but they do for Enter.
    const forGraph = target === app.graph.scroller || target === document.body || (target instanceof HTMLButtonElement && event.key !== "Enter");
    const keys = target === byId("search") ? searchKeys(app, event.shiftKey) : { ...pageKeys(app), ...(forGraph ? graphKeys(app) : {}) };
    if (!keys[event.key]) return;
    event.preventDefault();
    if (event.key.startsWith("Arrow")) app.graph.scroller.focus();
    keys[event.key]();
  });
}
