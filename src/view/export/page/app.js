// All that follows from the state.

class App {
  /** @param {Profile} profile */
  constructor(profile) {
    const { facts } = profile;
    this.profile = profile;
    this.address = new Address(profile);
    const { changes, unfit } = this.address.read();
    this.state = { ...this.address.initial, ...changes };
    /** @type {{gesture: unknown, zoom: Frame[]}} How the newest step began. */
    this.step = { gesture: null, zoom: [] };
    this.weights = new Weights(profile, this.state);
    this.tree = new Tree(profile, this.weights, this.state);
    /** @type {Marks | null} */
    this.found = null;
    /** @type {Marks | null} */
    this.marks = null;
    this.graph = new Graph({ tree: this.tree, zoom: this.tree.root, cursor: null, marks: null });
    this.timeline = new Timeline(facts, (range, gesture) => this.set({ range }, gesture));
    this.table = new Table((chosen) => this.set({ chosen }, "choosing"), (func) => this.rootAt(func));
    this.picker = new ThreadPicker(profile.threads, (threads) => this.set({ threads }));
    this.show({ query: this.state.query, dark: this.state.dark });
    announceUnfit(unfit);
    addEventListener("popstate", () => this.followAddress());
  }

  get event() {
    return this.profile.facts.events[this.state.event];
  }

  /**
   * Each call is a step that Back undoes, but calls in a row with the same gesture are one step together.
   * @param {Partial<State>} changes
   * @param {unknown} [gesture]  anything that stands for a drag, for typing, or the like
   */
  set(changes, gesture) {
    // A drag may pass over a time without the box that is zoomed to.
    if (!gesture || gesture !== this.step.gesture) this.step = { gesture, zoom: this.state.zoom };
    this.show("range" in changes ? { zoom: this.step.zoom, ...changes } : changes);
    this.address.write(this.state, gesture);
  }

  followAddress() {
    const { changes, unfit } = this.address.read();
    this.step.gesture = null;
    this.show({ ...changes, cursor: null });
    announceUnfit(unfit);
  }

  /**
   * Works out again only what depends on the changes.
   * @param {Partial<State>} changes
   */
  show(changes) {
    const { profile } = this, state = (this.state = { ...this.state, ...changes });
    /** @param {...(keyof State)} keys */
    const changed = (...keys) => keys.some((key) => key in changes);
    const reweighed = changed("event", "threads", "range"), reshaped = reweighed || changed("inverted", "root", "byBase");

    document.documentElement.dataset.theme = state.dark ? "dark" : "light";
    if (reweighed) this.weights = new Weights(profile, state);
    if (reshaped) this.tree = new Tree(profile, this.weights, state);
    if (changed("query")) this.found = this.search();
    if (changed("query", "chosen")) this.marks = state.chosen ? new Marks(profile, (func) => func === state.chosen) : this.found;

    const { tree, weights, marks, found } = this, zoom = tree.find(state.zoom), cursor = state.cursor && tree.find(state.cursor);
    // A zoom to a box that has gone is not kept for when it returns.
    state.zoom = zoom.path;
    showControls(this, zoom);
    if (changed("event", "threads", "query", "chosen", "dark"))
      this.timeline.show(weighSlots(profile, state, marks?.stacks ?? null), state.range, Boolean(marks));
    else if (changed("range")) this.timeline.show(this.timeline.slots, state.range, Boolean(marks));
    if (reshaped || changed("zoom", "query", "dark")) {
      const rows = weighFunctions(profile, weights, zoom.stacks).filter(({ func }) => !found || found.functions[func.id]);
      this.table.show(rows, columnsFor(profile, weights.total, this.event));
    }
    this.table.mark(state.chosen);
    this.picker.show(state.threads, weights.ofThread);
    this.graph.show({ tree, zoom, cursor, marks });
    showStatus(tree, cursor ?? zoom, this.event);
    moveTooltip(null);
  }

  /** Null without a query, or with one that is no regular expression. */
  search() {
    try {
      return this.state.query ? new Marks(this.profile, matcherFor(this.state.query)) : null;
    } catch (error) {
      if (error instanceof SyntaxError) return null;
      throw error;
    }
  }

  /** @param {Box} box */
  zoomTo(box) {
    this.set({ zoom: box.path, cursor: this.state.cursor && box.path });
  }

  /** @param {Func | null} root */
  rootAt(root) {
    this.set({ root, zoom: [], cursor: null, chosen: null });
  }

  /** @param {boolean} inverted */
  invert(inverted) {
    if (inverted !== this.state.inverted) this.set({ inverted, zoom: [], cursor: null });
  }

  /** Takes back the narrowest choice. */
  undo() {
    const { chosen, query, zoom, root, range, threads } = this.state;
    if (chosen) this.set({ chosen: null });
    else if (query) this.set({ query: "" });
    else if (zoom.length) this.set({ zoom: [] });
    else if (root) this.rootAt(null);
    else if (range) this.set({ range: null });
    else this.set(threads ? { threads: null } : { cursor: null });
  }
}
