// Paints the lanes: the axis and the busy CPUs at the top, and under them the rows that are scrolled into sight.

const BUSY_TOP = 16, BUSY_HEIGHT = 44, ROWS_TOP = BUSY_TOP + BUSY_HEIGHT + 4;
const LANE_FONT = "11px system-ui, sans-serif", LANE_LETTER_WIDTH = 6;

/** By state: red, green and blue in each theme. Sleep is pale, so that work stands out, and text can be read on all. */
const STATE_COLORS = {
  light: [[249, 138, 84], [250, 160, 106], [226, 150, 218], [208, 226, 250], [140, 210, 180], [238, 238, 241]],
  dark: [[196, 88, 38], [178, 92, 44], [146, 72, 142], [32, 52, 82], [42, 112, 88], [38, 40, 47]],
};

function stateColors() {
  return isDark() ? STATE_COLORS.dark : STATE_COLORS.light;
}

/** @param {number} state */
function stateColor(state) {
  return `rgb(${stateColors()[state].join(" ")})`;
}

/**
 * A command line without its program's folder; and if that is too long, with only the words that look like files.
 * @param {string} commandLine
 * @param {number} room
 */
function shortenCommand(commandLine, room) {
  const [program, ...words] = commandLine.split(" "), baseName = (/** @type {string} */ path) => path.slice(path.lastIndexOf("/") + 1);
  const files = words.filter((word) => /^[^-].*\.\w+$/.test(word)).map(baseName);
  const whole = [baseName(program), ...words].join(" "), text = whole.length > room && files.length ? [baseName(program), "…", ...files].join(" ") : whole;
  return cutEnd(text, room);
}

/**
 * @typedef {object} LaneScene
 * @property {TimeRange} window
 * @property {Set<Lane> | null} chosen
 * @property {Spot | null} spot
 * @property {number} scrollTop
 * @property {number} rowHeight
 */

class LanePainter {
  /**
   * @param {Profile} profile
   * @param {LaneRow[]} rows
   * @param {LaneFindings} findings
   */
  constructor(profile, rows, findings) {
    this.profile = profile;
    this.lanes = profile.lanes;
    this.rows = rows;
    this.findings = findings;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("lane-canvas"));
    this.context = freshContext(this.canvas);
    this.strip = document.createElement("canvas");
    /** @type {LaneScene} */
    this.scene = { window: { start: 0, end: 1 }, chosen: null, spot: null, scrollTop: 0, rowHeight: 1 };
    this.gutter = this.width = this.height = 0;
    /** @type {Map<Lane[], Float64Array[]>} For this window and width, so that scrolling and selecting need not add them up again. */
    this.loads = new Map();
    this.loadsKey = "";
  }

  /** @param {number} time */
  xOf(time) {
    const { start, end } = this.scene.window;
    return this.gutter + ((time - start) / (end - start)) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    const { start, end } = this.scene.window;
    return Math.round(start + ((x - this.gutter) / this.width) * (end - start));
  }

  /** @param {number} row */
  yOf(row) {
    return ROWS_TOP + row * this.scene.rowHeight - this.scene.scrollTop;
  }

  /**
   * -1 above the rows.
   * @param {number} y
   */
  rowAt(y) {
    return y < ROWS_TOP ? -1 : Math.floor((y - ROWS_TOP + this.scene.scrollTop) / this.scene.rowHeight);
  }

  /** @param {Lane} lane */
  rowOf(lane) {
    return this.rows.findIndex((row) => !row.isSum && row.lanes.includes(lane));
  }

  /**
   * Where the range lies, cut off a little outside the window.
   * @param {TimeRange} range
   */
  extentOf({ start, end }) {
    const [left, right] = [start, end].map((time) => clamp(this.xOf(time), this.gutter - 2, this.gutter + this.width + 2));
    return { left, width: right - left };
  }

  /** @param {Lane[]} lanes */
  loadOf(lanes) {
    const load = this.loads.get(lanes) ?? this.lanes.load(lanes, this.scene.window, Math.ceil(this.width * devicePixelRatio));
    this.loads.set(lanes, load);
    return load;
  }

  /** @param {LaneScene} scene */
  paint(scene) {
    const { canvas, rows } = this, context = (this.context = freshContext(canvas));
    this.scene = scene;
    this.gutter = parseFloat(styleValue("--gutter"));
    this.width = canvas.clientWidth - this.gutter;
    this.height = canvas.clientHeight;
    if (this.width < 1) return;
    const key = [scene.window.start, scene.window.end, this.width, devicePixelRatio].join();
    if (key !== this.loadsKey || this.loads.size > 200) [this.loads, this.loadsKey] = [new Map(), key];
    context.font = LANE_FONT;
    const first = this.rowAt(ROWS_TOP), inSight = rows.slice(first, this.rowAt(this.height) + 1);
    this.within(0, ROWS_TOP, () => inSight.forEach((row, i) => this.paintName(row, this.yOf(first + i))));
    this.within(this.gutter, ROWS_TOP, () => {
      this.paintStates(inSight, first);
      inSight.forEach((row, i) => this.paintLabels(row, this.yOf(first + i)));
      this.paintSpot();
    });
    this.paintBusy();
    this.within(this.gutter, 0, () => {
      this.paintAxis();
      this.paintFindings();
    });
  }

  /**
   * @param {number} left
   * @param {number} top
   * @param {() => void} paint
   */
  within(left, top, paint) {
    const { context } = this;
    context.save();
    context.beginPath();
    context.rect(left, top, this.gutter + this.width, this.height);
    context.clip();
    paint();
    context.restore();
  }

  /** @param {LaneRow} row */
  isFaded({ lanes }) {
    const { chosen } = this.scene;
    return Boolean(chosen) && !lanes.some((lane) => chosen?.has(lane.caller ?? lane));
  }

  /**
   * @param {LaneRow} row
   * @param {number} y
   */
  paintName(row, y) {
    const { context, gutter } = this, middle = y + this.scene.rowHeight / 2, left = row.isMember ? 10 : 0;
    const room = Math.floor((gutter - left - 12) / LANE_LETTER_WIDTH) - row.remark.length;
    context.textAlign = "right";
    context.font = LANE_FONT;
    context.fillStyle = styleValue("--faint");
    context.fillText(row.remark, gutter - 6, middle);
    context.textAlign = "left";
    context.font = row.isSum ? `600 ${LANE_FONT}` : LANE_FONT;
    context.fillStyle = styleValue(row.isOfCalls || this.isFaded(row) ? "--faint" : this.scene.chosen ? "--accent" : "--text");
    context.fillText(shorten(row.label, Math.max(room, 2)), left, middle, room * LANE_LETTER_WIDTH);
  }

  /**
   * Each row is one line of pixels, stretched. A pixel mixes its states, and a little work counts for more than its share, so that it shows.
   * @param {LaneRow[]} rows
   * @param {number} first
   */
  paintStates(rows, first) {
    const { context, strip, scene: { rowHeight } } = this, columns = Math.ceil(this.width * devicePixelRatio), colors = stateColors();
    const image = new ImageData(columns, Math.max(rows.length, 1)), pixels = image.data;
    rows.forEach((row, line) => {
      const loads = this.loadOf(row.lanes), states = row.isOfCalls ? LaneState.UNKNOWN : loads.length;
      for (let column = 0, at = 4 * line * columns; column < columns; column++, at += 4) {
        let red = 0, green = 0, blue = 0, left = 1;
        for (let state = 0; state < states && left > 0; state++) {
          const threads = loads[state][column];
          if (threads < 1e-6) continue;
          const share = Math.min(left, state <= LaneState.SAMPLED || row.isOfCalls ? 0.15 + threads : threads), color = colors[state];
          red += share * color[0];
          green += share * color[1];
          blue += share * color[2];
          left -= share;
        }
        pixels[at] = red / (1 - left);
        pixels[at + 1] = green / (1 - left);
        pixels[at + 2] = blue / (1 - left);
        pixels[at + 3] = 255 * (1 - left);
      }
    });
    Object.assign(strip, { width: image.width, height: image.height });
    strip.getContext("2d")?.putImageData(image, 0, 0);
    context.imageSmoothingEnabled = false;
    rows.forEach((row, line) => {
      context.globalAlpha = this.isFaded(row) ? 0.35 : 1;
      context.drawImage(strip, 0, line, columns, 1, this.gutter, snap(this.yOf(first + line)), columns / devicePixelRatio, rowHeight - 1);
    });
    context.globalAlpha = 1;
  }

  /**
   * @param {LaneRow} row
   * @param {number} y
   */
  paintLabels(row, y) {
    const { context, scene: { window, rowHeight } } = this, pixel = (window.end - window.start) / this.width;
    if (row.isOfCalls) return row.lanes.forEach((lane) => this.paintCalls(lane, y));
    if (row.isSum) {
      if (row.showsCommands) this.paintCommand(this.lanes.list[row.lanes[0].leader], { left: this.gutter, width: this.width / 2 }, y);
      return;
    }
    for (const lane of row.lanes) {
      if (lane.end - lane.start < 4 * pixel || lane.end < window.start || lane.start > window.end) continue;
      const extent = this.extentOf(lane);
      // Neighbours in a row would look like one.
      if (row.lanes.length > 1) context.clearRect(snap(extent.left), y, 1, rowHeight);
      this.paintSamples(lane, y);
      this.paintWaits(lane, row.showsCommands ? this.paintCommand(lane, extent, y) : 0, y);
    }
  }

  /**
   * Returns where the text ends.
   * @param {Lane} lane
   * @param {{left: number, width: number}} extent
   * @param {number} y
   */
  paintCommand({ commandLine }, { left, width }, y) {
    const { context } = this, room = Math.min(Math.floor((width - 8) / LANE_LETTER_WIDTH), 80);
    if (room < 6 || !commandLine) return 0;
    const text = shortenCommand(commandLine, room);
    context.fillStyle = styleValue("--text");
    context.fillText(text, left + 5, y + this.scene.rowHeight / 2, width - 8);
    return left + 10 + context.measureText(text).width;
  }

  /**
   * Names the long waits after the program's innermost function.
   * @param {Lane} lane
   * @param {number} free  no text goes left of this
   * @param {number} y
   */
  paintWaits(lane, free, y) {
    const { context, lanes, scene: { window } } = this, { start, end, row } = lanes.intervals;
    const least = (60 * (window.end - window.start)) / this.width;
    if (lanes.facts.basis !== Basis.WAITS) return;
    context.fillStyle = styleValue("--faint");
    for (let at = lanes.intervalFrom(lane, window.start); at < lane.endInterval && start[at] < window.end; at++) {
      if (end[at] - start[at] < least || row[at] < 0 || lanes.intervals.state[at] !== LaneState.BLOCKED) continue;
      const extent = this.extentOf({ start: start[at], end: end[at] }), left = Math.max(extent.left + 5, free), width = extent.left + extent.width - left - 3;
      const stack = withoutKernel(functionsOfRow(this.profile, row[at]).slice(1)), func = stack.find(({ kind }) => kind === Kind.USER) ?? stack[0];
      this.paintText(`${formatTime(end[at] - start[at])}${func ? ` in ${shorten(func.name, 50)}` : ""}`, left, width, y);
    }
  }

  /**
   * @param {Lane} lane
   * @param {number} y
   */
  paintCalls(lane, y) {
    const { context, lanes, scene: { window, rowHeight } } = this, { start, end } = lanes.intervals, least = (4 * (window.end - window.start)) / this.width;
    context.fillStyle = styleValue("--text");
    for (let at = lanes.intervalFrom(lane, window.start); at < lane.endInterval && start[at] < window.end; at++) {
      if (end[at] - start[at] < least) continue;
      const extent = this.extentOf({ start: start[at], end: end[at] });
      context.clearRect(snap(extent.left), y, 1, rowHeight);
      this.paintText(`${formatTime(end[at] - start[at])} ${shorten(lanes.callName(at), 50)}`, extent.left + 5, extent.width - 8, y);
    }
  }

  /**
   * As much of it as fits, if that is worth reading.
   * @param {string} text
   * @param {number} left
   * @param {number} width
   * @param {number} y
   */
  paintText(text, left, width, y) {
    const room = Math.floor(width / LANE_LETTER_WIDTH);
    if (room > 7) this.context.fillText(cutEnd(text, room), left, y + this.scene.rowHeight / 2, width);
  }

  /**
   * A tick for each, once they are far enough apart.
   * @param {Lane} lane
   * @param {number} y
   */
  paintSamples(lane, y) {
    const { context, lanes, scene: { window, rowHeight } } = this, LEAST_PIXELS = 6;
    const period = lanes.facts.estimatePeriod || Infinity;
    if (window.end - window.start > (period * this.width) / LEAST_PIXELS) return;
    const first = lanes.sampleFrom(lane, window.start), end = lanes.sampleFrom(lane, window.end), stride = Math.ceil((end - first) / this.width);
    context.fillStyle = styleValue("--text");
    for (let at = first; at < end; at += stride) context.fillRect(snap(this.xOf(lanes.samples.time[at])), y + rowHeight - 4, 1, 3);
  }

  /**
   * @param {Stretch} stretch
   * @param {string} color
   */
  outline(stretch, color) {
    const { context } = this, { left, width } = this.extentOf(stretch);
    Object.assign(context, { strokeStyle: color, lineWidth: 1.5 });
    context.strokeRect(left, this.yOf(this.rowOf(stretch.lane)) + 0.5, Math.max(width, 1), this.scene.rowHeight - 2);
  }

  /** With a line from its waker. */
  paintSpot() {
    const { context, lanes, scene: { spot, rowHeight }, findings: { stall } } = this;
    if (stall) this.outline(stall, styleValue("--less"));
    if (!spot) return;
    const stretch = lanes.stretchAt(spot), waker = wakerOf(lanes, spot);
    this.outline(stretch, styleValue("--text"));
    if (!waker) return;
    const x = this.xOf(stretch.end), [from, to] = [waker, spot].map(({ lane }) => this.yOf(this.rowOf(lane)) + rowHeight / 2);
    context.fillStyle = styleValue("--text");
    context.fillRect(x - 0.75, Math.min(from, to), 1.5, Math.abs(to - from));
    context.beginPath();
    context.arc(x, from, 3.5, 0, 2 * Math.PI);
    context.fill();
  }

  /** The running threads, and on top of them those that waited for a CPU, as far as there is room. */
  paintBusy() {
    const { context, gutter } = this, [running, sampled, runnable] = this.loadOf(this.lanes.shown), bottom = BUSY_TOP + BUSY_HEIGHT;
    const busy = running.map((threads, column) => threads + sampled[column]), wanted = busy.map((threads, column) => threads + runnable[column]);
    // Brief queues are cut off, since they would flatten all the rest.
    const mostBusy = Math.max(1, Math.ceil(Math.max(...busy) - 0.05)), usuallyWanted = wanted.slice().sort()[Math.floor(0.9 * wanted.length)];
    const top = clamp(Math.ceil(usuallyWanted - 0.05), mostBusy, 2 * mostBusy), isEstimate = this.lanes.facts.basis === Basis.SAMPLES;
    /** @type {(load: Float64Array, state: number) => void} */
    const fill = (load, state) => {
      context.fillStyle = stateColor(state);
      load.forEach((threads, column) => {
        const size = Math.min(threads / top, 1) * BUSY_HEIGHT;
        if (size > 0.01) context.fillRect(gutter + column / devicePixelRatio, bottom - size, 1 / devicePixelRatio, size);
      });
    };
    context.globalAlpha = 0.6;
    fill(wanted, LaneState.RUNNABLE);
    context.globalAlpha = 1;
    fill(busy, isEstimate ? LaneState.SAMPLED : LaneState.RUNNING);
    const level = snap(bottom - (mostBusy / top) * BUSY_HEIGHT);
    context.fillStyle = styleValue("--line");
    for (const y of [level, bottom]) context.fillRect(gutter, y, this.width, 1);
    context.fillStyle = styleValue("--text");
    context.fillText("Busy CPUs", 0, BUSY_TOP + BUSY_HEIGHT / 2 - (isEstimate ? 6 : 0));
    context.fillStyle = styleValue("--faint");
    if (isEstimate) context.fillText("estimated", 0, BUSY_TOP + BUSY_HEIGHT / 2 + 7);
    context.textAlign = "right";
    context.fillText(`${mostBusy}`, gutter - 6, level + 1);
    context.fillText("0", gutter - 6, bottom - 3);
    context.textAlign = "left";
  }

  paintAxis() {
    const { context, profile: { facts }, scene: { window } } = this;
    const least = (110 * (window.end - window.start)) / this.width, power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
    context.font = "10px system-ui, sans-serif";
    context.fillStyle = styleValue("--faint");
    for (let time = Math.ceil((facts.start + window.start) / step) * step - facts.start; time < window.end; time += step) {
      context.fillRect(snap(this.xOf(time)), 2, 1, 11);
      context.fillText(formatInstant(time, step, facts), this.xOf(time) + 4, 8);
    }
    context.font = LANE_FONT;
  }

  /** A bracket over each, since its row may be out of sight. */
  paintFindings() {
    const { context, findings: { serial, stall } } = this;
    /** @type {(range: TimeRange, text: string, color: string, y: number) => void} */
    const bracket = (range, text, color, y) => {
      const { left, width } = this.extentOf(range), textWidth = context.measureText(text).width, fits = textWidth < width - 10;
      context.fillStyle = styleValue("--back");
      if (fits) context.fillRect(left, y, textWidth + 10, 17);
      context.fillStyle = styleValue(color);
      context.fillRect(left, y, width, 1.5);
      for (const x of [left, left + width - 1.5]) context.fillRect(x, y, 1.5, 6);
      if (fits) context.fillText(text, left + 6, y + 10);
    };
    if (serial) bracket(serial, `serial: ${serial.name}`, "--accent", BUSY_TOP);
    if (stall && !(serial && serial.start < stall.end && stall.start < serial.end)) bracket(stall, "stall", "--less", BUSY_TOP);
  }

  /**
   * An element over the canvas, so that a drag paints no lane again.
   * @param {TimeRange | null} range
   */
  markRange(range) {
    const { left, width } = this.extentOf(range ?? this.scene.window);
    byId("lane-shade").hidden = !range;
    Object.assign(byId("lane-range").style, { left: `${snap(left - this.gutter)}px`, width: `${snap(width)}px` });
  }
}
