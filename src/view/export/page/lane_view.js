// Threads in time: the lanes under the mouse and the keyboard. All that they change goes through App.set.

const NARROWEST_WINDOW = 1000;
const READ_AHEAD_MS = 500;
const LANE_ROW_HEIGHTS = { least: 13, most: 18 };

/**
 * @typedef {object} LaneChoice
 * @property {boolean} showsLanes
 * @property {TimeRange | null} window  what the lanes are zoomed to
 * @property {Spot | null} spot  what was clicked in them
 */

/** @param {Profile} profile */
function hasLanes({ lanes, facts }) {
  return lanes.shown.length > 0 && facts.slots > 1;
}

/**
 * One thread's samples, or mere lives, say no more than the timeline does.
 * @param {Profile} profile
 */
function startsWithLanes(profile) {
  const { shown, ofCalls, facts: { basis } } = profile.lanes;
  return hasLanes(profile) && (basis > Basis.SAMPLES || ofCalls.length > 0 || (basis === Basis.SAMPLES && shown.length > 1));
}

/** @type {AddressField<Spot | null>} A thread's id, a moment, and for a call its depth. */
const SPOT_FIELD = {
  name: "spot",
  write: (spot, { facts }) => (spot ? [spot.lane.tid, formatSeconds(facts.start + spot.time), spot.lane.callDepth || []].flat().join() : ""),
  read: (text, { facts, lanes }) => {
    const [tid, seconds, depth = 0] = text.split(",").map(Number), time = Math.round(seconds * 1e9) - facts.start;
    const lane = lanes.list.find((each) => each.isShown && each.tid === tid && each.callDepth === depth && each.start <= time && time <= each.end);
    return lane && { lane, time };
  },
};

class LaneView {
  /** @param {App} app */
  constructor(app) {
    const { profile } = app, { lanes, facts } = profile;
    this.app = app;
    this.lanes = lanes;
    this.whole = { start: 0, end: facts.slots * facts.slotWidth };
    this.rows = arrangeLanes(lanes);
    this.findings = { serial: findSerialStep(lanes, this.whole), stall: findLongestStall(lanes, this.whole), slowest: findSlowestCall(lanes) };
    this.painter = new LanePainter(profile, this.rows, this.findings);
    this.scroller = byId("lane-scroller");
    /** @type {Set<Lane> | null} */
    this.chosen = null;
    byId("lanes").hidden = !hasLanes(profile);
    byId("lane-basis").textContent = byId("lane-basis").title = describeBasis(profile);
    this.listenToButtons();
    this.listenToPointer();
    this.scroller.addEventListener("keydown", (event) => this.press(event));
    this.scroller.addEventListener("scroll", () => this.paint());
    // After the page has opened, and before the first selection needs them.
    setTimeout(() => lanes.samples, READ_AHEAD_MS);
    new ResizeObserver(() => this.paint()).observe(this.scroller);
  }

  get window() {
    return this.app.state.window ?? this.whole;
  }

  /** Rows shrink a little before they scroll. */
  get rowHeight() {
    const room = parseFloat(getComputedStyle(this.scroller).maxHeight) - ROWS_TOP;
    return clamp(Math.floor(room / this.rows.length), LANE_ROW_HEIGHTS.least, LANE_ROW_HEIGHTS.most);
  }

  /** @param {(...keys: (keyof State)[]) => boolean} changed */
  show(changed) {
    const { profile, state: { showsLanes, threads, spot, range, window } } = this.app, isFirst = !this.painter.width;
    if (!isFirst && !changed("showsLanes", "window", "spot", "range", "threads", "dark")) return;
    if (isFirst || changed("threads")) {
      const tids = new Set(Array.from(threads ?? [], (member) => profile.threads[member].tid));
      this.chosen = threads && new Set(this.lanes.shown.filter((lane) => tids.has(lane.tid)));
    }
    byId("lane-fit").toggleAttribute("disabled", !range && !spot);
    if (!isFirst && !changed("showsLanes", "window", "spot", "threads", "dark")) return this.painter.markRange(range);
    document.body.classList.toggle("with-lanes", showsLanes);
    byId("lanes-button").setAttribute("aria-expanded", String(showsLanes));
    byId("lane-all").toggleAttribute("disabled", !window);
    if (isFirst || changed("dark"))
      byId("lane-legend").replaceChildren(...this.statesInUse().map((state) => element("li", "", swatch(stateColor(state)), stateName(state, this.lanes.facts))));
    showSpot(profile, showsLanes ? spot : null);
    this.paint();
    const lane = spot?.lane ?? (isFirst ? (this.findings.slowest ?? this.findings.stall)?.lane : null);
    if (lane && showsLanes && (isFirst || changed("spot"))) this.reveal(lane);
  }

  statesInUse() {
    const { basis } = this.lanes.facts, estimates = this.lanes.intervals.state.includes(LaneState.SAMPLED) ? [LaneState.SAMPLED] : [];
    return basis <= Basis.SAMPLES ? [...estimates, LaneState.UNKNOWN] : [LaneState.RUNNING, ...estimates, LaneState.RUNNABLE, LaneState.BLOCKED];
  }

  paint() {
    const { scroller, rowHeight, app: { state } } = this;
    if (!state.showsLanes) return;
    byId("lane-height").style.height = `${ROWS_TOP + this.rows.length * rowHeight}px`;
    this.painter.canvas.style.height = `${scroller.clientHeight}px`;
    this.painter.paint({ window: this.window, chosen: this.chosen, spot: state.spot, scrollTop: scroller.scrollTop, rowHeight });
    this.painter.markRange(this.app.rangeDrag.pending ?? state.range);
  }

  /** @param {Lane} lane */
  reveal(lane) {
    const { scroller, painter, rowHeight } = this, y = painter.yOf(painter.rowOf(lane));
    if (y >= ROWS_TOP && y + rowHeight <= scroller.clientHeight) return;
    scroller.scrollTop += y - (ROWS_TOP + scroller.clientHeight) / 2;
    this.paint();
  }

  /**
   * The nearest window that there can be; null for all of the time.
   * @param {number} start
   * @param {number} length
   */
  windowOf(start, length) {
    const fitting = Math.round(clamp(length, NARROWEST_WINDOW, this.whole.end)), from = Math.round(clamp(start + (length - fitting) / 2, 0, this.whole.end - fitting));
    return fitting < this.whole.end ? { start: from, end: from + fitting } : null;
  }

  /**
   * @param {number} factor  for the window's length
   * @param {number} [fixed]  the time that stays where it is
   */
  zoom(factor, fixed) {
    const { start, end } = this.window, { spot } = this.app.state, length = Math.max((end - start) * factor, NARROWEST_WINDOW);
    fixed ??= spot && spot.time >= start && spot.time <= end ? spot.time : (start + end) / 2;
    this.app.set({ window: this.windowOf(fixed - ((fixed - start) * length) / (end - start), length) }, "zooming");
  }

  /** @param {number} share  of the window */
  pan(share) {
    const { start, end } = this.window;
    this.app.set({ window: this.windowOf(start + share * (end - start), end - start) }, "zooming");
  }

  /** To the selection, or else to the stretch that was clicked, with a margin. */
  fit() {
    const { range, spot } = this.app.state, target = range ?? (spot && this.lanes.stretchAt(spot));
    if (target) this.app.set({ window: this.windowOf(target.start - (target.end - target.start) / 10, 1.2 * (target.end - target.start)) });
  }

  /**
   * What the page can weigh of the range; null if that is nothing.
   * @param {TimeRange} range
   */
  weighable(range) {
    const { facts } = this.app.profile, start = Math.max(range.start, 0), end = Math.min(range.end, this.whole.end);
    return start >= end ? null : this.lanes.facts.isExact ? { start, end } : rangeOf(slotsOf({ start, end }, facts), facts);
  }

  /**
   * The profile's threads, which it has under each of their names.
   * @param {Lane[]} lanes
   */
  membersOf(lanes) {
    const tids = new Set(lanes.map((lane) => lane.tid)), { threads } = this.app.profile;
    const members = [...threads.keys()].filter((member) => tids.has(threads[member].tid));
    if (!members.length) announce("No sample was taken there.");
    return members;
  }

  /**
   * @param {LaneRow} row
   * @param {boolean} adds
   */
  chooseRow(row, adds) {
    const { threads } = this.app.state, members = this.membersOf(row.lanes), wasChosen = members.every((member) => threads?.has(member));
    const chosen = new Set(adds ? threads : null);
    if (!members.length) return;
    for (const member of members) if (wasChosen && (adds || threads?.size === members.length)) chosen.delete(member); else chosen.add(member);
    this.app.set({ threads: chosen.size ? chosen : null });
  }

  /** The graph and the table then show that thread, for that stretch. */
  selectSpot() {
    const { spot } = this.app.state, members = spot ? this.membersOf([spot.lane]) : [];
    if (!spot || !members.length) return;
    // A sample lies at the end of the time that it stands for.
    const { start, end, state } = this.lanes.stretchAt(spot);
    this.app.set({ threads: new Set(members), range: this.weighable({ start, end: end + Number(state === LaneState.SAMPLED) }) });
  }

  /**
   * Moves the window too, if that is needed to see it.
   * @param {Spot | null} spot
   */
  goTo(spot) {
    if (!spot) return;
    const { start, end } = this.window, stretch = this.lanes.stretchAt(spot), isInSight = stretch.end > start && stretch.start < end;
    this.app.set({ showsLanes: true, spot, ...(isInSight ? {} : { window: this.windowOf(spot.time - (end - start) / 2, end - start) }) });
  }

  /**
   * The lane of the row that lives at that time, or within the slack of it.
   * @param {number} row
   * @param {number} time
   * @param {number} slack
   * @returns {Spot | null}
   */
  spotAt(row, time, slack) {
    const lanes = this.rows[row]?.isSum === false ? this.rows[row].lanes : [];
    const distance = (/** @type {Lane} */ lane) => Math.max(lane.start - time, time - lane.end);
    const lane = lanes.reduce((nearest, each) => (distance(each) < distance(nearest) ? each : nearest), lanes[0]);
    return lane && distance(lane) <= slack ? { lane, time: clamp(time, lane.start, lane.end - 1) } : null;
  }

  /** @param {MouseEvent} event */
  locate(event) {
    const { painter } = this, { left, top } = painter.canvas.getBoundingClientRect(), x = event.clientX - left;
    const row = painter.rowAt(event.clientY - top), time = painter.timeAt(x), slack = painter.timeAt(x + 2) - time, onName = x < painter.gutter;
    return { row, time, slack, onName, spot: onName ? null : this.spotAt(row, time, slack) };
  }

  listenToButtons() {
    const { app, lanes, findings: { serial, stall, slowest } } = this;
    const clicks = {
      "lanes-button": () => app.set({ showsLanes: !app.state.showsLanes }),
      "lane-serial": () => app.set({ showsLanes: true, range: serial && this.weighable(serial) }),
      "lane-stall": () => this.goTo(stall && { lane: stall.lane, time: stall.start }),
      "lane-slowest": () => this.goTo(slowest && { lane: slowest.lane, time: slowest.start }),
      "lane-in": () => this.zoom(1 / 2),
      "lane-out": () => this.zoom(2),
      "lane-fit": () => this.fit(),
      "lane-all": () => app.set({ window: null }),
      "spot-waker": () => this.goTo(app.state.spot && wakerOf(lanes, app.state.spot)),
      "spot-wait": () => this.goTo(app.state.spot && formerWait(lanes, app.state.spot)),
      "spot-select": () => this.selectSpot(),
      "spot-close": () => app.set({ spot: null }),
    };
    for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
    const stallWord = lanes.facts.basis === Basis.SAMPLES ? "gap" : "stall";
    Object.assign(byId("lane-serial"), { hidden: !serial, textContent: serial && `Serial step: ${serial.name}, ${formatTime(serial.end - serial.start)}` });
    Object.assign(byId("lane-slowest"), {
      hidden: !slowest, textContent: slowest && `Slowest call: ${shorten(lanes.callName(slowest.interval), 24)}, ${formatTime(slowest.end - slowest.start)}`,
    });
    Object.assign(byId("lane-stall"), { hidden: !stall, textContent: stall && `Longest ${stallWord}: ${stall.lane.name}, ${formatTime(stall.end - stall.start)}` });
  }

  listenToPointer() {
    const { canvas } = this.painter;
    canvas.addEventListener("pointerdown", (press) => this.drag(press));
    canvas.addEventListener("mousemove", (event) => this.hover(event));
    canvas.addEventListener("mouseleave", () => moveTooltip(null));
    canvas.addEventListener("dblclick", (event) => this.locate(event).spot && this.selectSpot());
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const { profile } = this.app, { row, time, slack, onName, spot } = this.locate(event), lanes = row < 0 ? this.lanes.shown : this.rows[row]?.lanes;
    const showsLoad = lanes && !lanes[0].caller && (onName || row < 0 || this.rows[row].isSum);
    this.painter.canvas.style.cursor = onName ? "pointer" : "";
    if (event.buttons || !(spot || showsLoad)) return moveTooltip(null);
    if (spot) fillLaneTooltip(profile, spot);
    else fillLoadTooltip(profile, lanes, onName ? this.window : { start: time, end: time + Math.max(slack, 1) });
    moveTooltip(event);
  }

  /**
   * Over the rows, the wheel alone scrolls. A pinch arrives as the wheel with Ctrl.
   * @param {WheelEvent} event
   */
  wheel(event) {
    const { row, time } = this.locate(event), unit = event.deltaMode ? 30 : 1;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan((unit * (event.deltaX || event.deltaY)) / this.painter.width);
    else if (event.ctrlKey || event.metaKey || row < 0) this.zoom(2 ** clamp((unit * event.deltaY) / 100, -1, 1), clamp(time, this.window.start, this.window.end));
    else return;
    event.preventDefault();
  }

  /**
   * A drag selects a range, and a click a stretch, or the threads of a name.
   * @param {PointerEvent} press
   */
  drag(press) {
    const { app } = this, from = this.locate(press);
    if (press.button) return;
    if (from.onName) return this.rows[from.row] && this.chooseRow(this.rows[from.row], press.ctrlKey || press.metaKey || press.shiftKey);
    app.rangeDrag.follow(press, (move) => {
      const time = clamp(this.locate(move).time, this.window.start, this.window.end);
      return this.weighable({ start: this.rounded(Math.min(from.time, time)), end: this.rounded(Math.max(from.time, time)) });
    }, () => app.set(from.spot ? { spot: from.spot } : { spot: null, range: null }));
  }

  /**
   * Without the digits that no pixel tells apart, since they would end up in the address and in --time.
   * @param {number} time
   */
  rounded(time) {
    const { start } = this.app.profile.facts, pixel = (this.window.end - this.window.start) / this.painter.width;
    const step = 10 ** Math.floor(Math.log10(Math.max(pixel, 1)));
    return Math.round((start + time) / step) * step - start;
  }

  /**
   * The spot in the nearest row in that direction that has a lane at its time; at first, the one in the middle of the window.
   * @param {number} direction
   */
  spotBeyond(direction) {
    const { spot } = this.app.state, { start, end } = this.window, time = spot?.time ?? Math.round((start + end) / 2);
    for (let row = spot ? this.painter.rowOf(spot.lane) + direction : 0; this.rows[row]; row += spot ? direction : 1) {
      const found = this.spotAt(row, time, 0);
      if (found) return found;
    }
    return null;
  }

  /** @param {number} direction */
  spotBeside(direction) {
    const { spot } = this.app.state;
    if (!spot) return null;
    const { lane, start, end } = this.lanes.stretchAt(spot), time = direction > 0 ? end : start - 1;
    return time >= lane.start && time < lane.end ? { lane, time } : null;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { spot } = this.app.state;
    /** @type {(direction: number) => void} */
    const sideways = (direction) => (spot && !event.shiftKey ? this.goTo(this.spotBeside(direction)) : this.pan(direction / 5));
    /** @type {Record<string, () => void>} */
    const keys = {
      "+": () => this.zoom(1 / 2), "=": () => this.zoom(1 / 2), "-": () => this.zoom(2), 0: () => byId("lane-all").click(), z: () => this.fit(),
      ArrowLeft: () => sideways(-1), ArrowRight: () => sideways(1),
      ArrowUp: () => this.goTo(this.spotBeyond(-1)), ArrowDown: () => this.goTo(this.spotBeyond(1)),
      Enter: () => this.selectSpot(), w: () => byId("spot-waker").click(),
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  }
}
