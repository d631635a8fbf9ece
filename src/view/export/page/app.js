// All that follows from the state.

/** In pixels. */
const NARROWEST_MATCH = 24;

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
    /** @type {{boxes: Box[], areAll: boolean, at: number, zoom: Frame[]} | null} The matches that are being stepped through. */
    this.tour = null;
    /** What the table is made from: the stacks within the zoom. */
    this.zoomed = this.weights.ofStacks;
    /** @type {FunctionRow[]} */
    this.functionRows = [];
    /** What the status line names, and so what the panel and the keys are about. */
    this.subject = subjectOf(this.tree, this.tree.root);
    this.panel = new Panel(this);
    this.graph = new Graph({ tree: this.tree, zoom: this.tree.root, cursor: null, marks: null });
    this.rangeDrag = new RangeDrag(this);
    this.timeline = new Timeline(facts, (range, gesture) => this.set({ range }, gesture), this.rangeDrag);
    this.table = new Table((chosen, gesture) => this.set({ chosen }, gesture), (func) => this.rootAt(func));
    this.picker = new ThreadPicker(profile.threads, (threads) => this.set({ threads }));
    this.laneView = new LaneView(this);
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
    const { profile } = this, formerZoom = this.graph.scene.zoom, formerChosen = this.state.chosen, state = (this.state = { ...this.state, ...changes });
    /** @param {...(keyof State)} keys */
    const changed = (...keys) => keys.some((key) => key in changes);
    if (Object.keys(changes).every((key) => key === "window" || key === "spot") && changed("window", "spot")) {
      moveTooltip(null);
      return this.laneView.show(changed);
    }
    const reweighed = changed("event", "threads", "range"), reshaped = reweighed || changed("inverted", "root", "byBase");

    if (changed("dark")) {
      document.documentElement.dataset.theme = state.dark ? "dark" : "light";
      this.graph.colors.clear();
    }
    if (reweighed) this.weights = new Weights(profile, state, this.weights);
    if (reshaped) this.tree = new Tree(profile, this.weights, state);
    if (changed("query")) this.found = this.search();
    const remarked = changed("query") || state.chosen !== formerChosen;
    if (remarked) this.marks = state.chosen ? new Marks(profile, (func) => func === state.chosen) : this.found;

    const { tree, weights, marks, found } = this, zoom = tree.find(state.zoom), cursor = state.cursor && tree.find(state.cursor);
    // A zoom to a box that has gone is not kept for when it returns.
    state.zoom = zoom.path;
    const rezoomed = zoom !== formerZoom || !this.functionRows.length;
    if (rezoomed) {
      this.zoomed = zoom.parent || state.root ? weights.byStack(zoom.strands) : weights.ofStacks;
      this.functionRows = weighFunctions(profile, this.zoomed);
    }
    if (rezoomed || changed("query")) this.tour = null;
    this.picker.show(state.threads, weights.ofThread);
    this.laneView.show(changed);
    showControls(this, zoom);
    if (remarked || changed("event", "threads", "dark"))
      this.timeline.show(weighSlots(profile, state, marks?.strands ?? null), state.range, Boolean(marks));
    else if (changed("range")) this.timeline.markRange(state.range);
    if (rezoomed || changed("query", "dark"))
      this.table.show(this.functionRows.filter(({ func }) => !found || found.functions[func.id]), columnsFor(profile, weights.total, this.event));
    this.table.mark(state.chosen);
    this.graph.show({ tree, zoom, cursor, marks });
    if (marks && remarked && !cursor) this.graph.revealMarked();
    this.showSubject(cursor ?? zoom);
    moveTooltip(null);
  }

  /** @param {Box} box  the subject, unless a function is chosen */
  showSubject(box) {
    const { chosen } = this.state, { weights, zoomed } = this;
    const { total, self } = this.functionRows.find(({ func }) => func === chosen) ?? { total: new Amount(), self: new Amount() };
    this.subject = chosen ? { frame: { func: chosen, inlined: false }, amount: total, self } : subjectOf(this.tree, box);
    showStatus(this.tree, this.subject, this.event);
    // A row's figures are those of the zoom, but a box has only one caller there.
    const sums = chosen ? zoomed : weights.ofStacks;
    this.panel.show(this.subject.frame.func, sums, sums === weights.ofStacks ? "All its calls" : "Within the zoom");
  }

  /** Null without a query, or with one that is no regular expression. */
  search() {
    const query = this.state.query.trim(), matches = query && matcherFor(query, this.profile.functions);
    return matches ? new Marks(this.profile, matches) : null;
  }

  /**
   * Moves the cursor to the next match, and zooms in as far as it takes to see that.
   * @param {number} direction  1 or -1
   */
  stepToMatch(direction) {
    const { found, profile, state } = this;
    if (!found) return;
    // What has gone, or is new, has boxes on the other side alone.
    const amount = profile.isComparison && found.weigh(this.weights, null);
    if (amount && !amount.period !== !amount.basePeriod && state.byBase !== !amount.period) this.set({ byBase: !amount.period }, "stepping");
    const tour = this.tour ?? { ...found.boxesIn(this.tree, this.state.zoom), at: direction > 0 ? -1 : 0, zoom: this.state.zoom };
    if (tour.boxes.length) {
      tour.at = (tour.at + direction + tour.boxes.length) % tour.boxes.length;
      const match = this.tree.find(tour.boxes[tour.at].path), widest = (match.width * innerWidth) / NARROWEST_MATCH;
      let zoom = match;
      while (zoom.depth > tour.zoom.length && zoom.parent && zoom.parent.width <= widest) zoom = zoom.parent;
      this.set({ zoom: zoom.path, cursor: match.path, chosen: null }, "stepping");
    }
    this.tour = tour;
    showMatches(this, this.graph.scene.zoom);
  }

  /** @param {Box} box */
  zoomTo(box) {
    this.set({ zoom: box.path, cursor: this.state.cursor && box.path, chosen: null });
  }

  copyName() {
    copy(this.subject.frame.func.name);
  }

  join() {
    const { func } = this.subject.frame;
    this.rootAt(func === ROOT_FRAME.func ? null : func);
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
    const { chosen, query, zoom, root, range, threads, spot, window } = this.state;
    if (chosen) this.set({ chosen: null });
    else if (query) this.set({ query: "" });
    else if (zoom.length) this.set({ zoom: [] });
    else if (root) this.rootAt(null);
    else if (spot) this.set({ spot: null });
    else if (range) this.set({ range: null });
    else if (window) this.set({ window: null });
    else this.set(threads ? { threads: null } : { cursor: null });
  }
}
