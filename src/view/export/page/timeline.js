// The load over time, by kind of code, and the range that is selected in it.

const AXIS_HEIGHT = 16;

class Timeline {
  /**
   * @param {Facts} facts
   * @param {(range: TimeRange | null, gesture: unknown) => void} select
   * @param {RangeDrag} rangeDrag
   */
  constructor(facts, select, rangeDrag) {
    this.facts = facts;
    this.rangeDrag = rangeDrag;
    /** @type {(slots: SlotRange | null, gesture: unknown) => void} */
    this.select = (slots, gesture) => select(slots && rangeOf(slots, facts), gesture);
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
    this.canvas.hidden = facts.slots < 2;
    /** @type {Float64Array[]} */
    this.slots = [];
    /** @type {SlotRange | null} */
    this.range = null;
    this.hasMarks = false;
    this.canvas.addEventListener("pointerdown", (event) => this.drag(event));
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.paint()).observe(this.canvas);
  }

  /**
   * @param {Float64Array[]} slots
   * @param {TimeRange | null} range
   * @param {boolean} hasMarks
   */
  show(slots, range, hasMarks) {
    Object.assign(this, { slots, hasMarks });
    this.markRange(range);
  }

  /** @param {TimeRange | null} range */
  markRange(range) {
    this.range = range && slotsOf(range, this.facts);
    this.paint();
  }

  /** @param {number} slot  where it starts */
  label(slot) {
    return formatMoment(this.facts.start + slot * this.facts.slotWidth, this.facts.slots * this.facts.slotWidth);
  }

  /** @param {PointerEvent} event */
  slotAt(event) {
    const { left, width } = this.canvas.getBoundingClientRect();
    return clamp(Math.floor(((event.clientX - left) / width) * this.facts.slots), 0, this.facts.slots - 1);
  }

  /**
   * A click selects everything again.
   * @param {PointerEvent} press
   */
  drag(press) {
    if (press.button) return;
    const anchor = this.slotAt(press);
    this.rangeDrag.follow(press, (move) => {
      const slot = this.slotAt(move);
      return rangeOf({ first: Math.min(anchor, slot), last: Math.max(anchor, slot) }, this.facts);
    }, () => this.select(null, press));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const direction = event.key === "ArrowRight" ? 1 : event.key === "ArrowLeft" ? -1 : 0;
    if (!direction || event.altKey) return;
    event.preventDefault();
    const end = this.facts.slots - 1, stride = Math.ceil(this.facts.slots / 50);
    if (!this.range) return this.select({ first: 0, last: stride - 1 }, this);
    const { first, last } = this.range;
    if (event.shiftKey) return this.select({ first, last: clamp(last + direction * stride, first, end) }, this);
    const shift = clamp(direction * stride, -first, end - last);
    this.select({ first: first + shift, last: last + shift }, this);
  }

  paint() {
    const context = freshContext(this.canvas), { range } = this;
    const height = this.canvas.clientHeight - AXIS_HEIGHT, step = this.canvas.clientWidth / this.facts.slots;
    const ratio = devicePixelRatio;
    const highest = Math.max(1, ...this.slots.map((kinds) => kinds.reduce((a, b) => a + b)));
    const colors = KIND_LOOKS.map((_, kind) => (kind === Kind.COMMAND ? styleValue("--accent") : kindColor(kind)));
    this.slots.forEach((kinds, slot) => {
      const x = snap(slot * step, ratio), width = snap((slot + 1) * step, ratio) - x - (step > 9 ? 1 : 0);
      const inside = !range || (slot >= range.first && slot <= range.last);
      let y = height;
      for (const kind of [Kind.COMMAND, ...Array(Kind.COMMAND).keys()]) {
        const size = ((height - 2) * kinds[kind]) / highest;
        if (!size) continue;
        context.globalAlpha = (inside ? 1 : 0.3) * (this.hasMarks && kind !== Kind.COMMAND ? 0.35 : 1);
        context.fillStyle = colors[kind];
        context.fillRect(x, (y -= size), width, size);
      }
    });
    context.globalAlpha = 1;
    this.paintAxis(context, height, step);
    if (!range) return;
    context.strokeStyle = styleValue("--accent");
    context.strokeRect(snap(range.first * step) + 0.5, 0.5, snap((range.last + 1 - range.first) * step) - 1, height);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} top
   * @param {number} step  the width of a slot
   */
  paintAxis(context, top, step) {
    const roundStrides = this.facts.slotWidth.toString().startsWith("25") ? [1, 2, 4, 8, 20, 40, 80] : [1, 5, 10, 25, 50, 100];
    const stride = roundStrides.find((slots) => slots * step >= 80) ?? 200, right = this.canvas.clientWidth;
    context.font = "10px system-ui, sans-serif";
    context.fillStyle = styleValue("--line");
    context.fillRect(0, top, right, 1);
    context.fillStyle = styleValue("--faint");
    const before = Math.round(this.facts.start / this.facts.slotWidth);
    for (let slot = (stride - (before % stride)) % stride; slot * step < right - 50; slot += stride) {
      context.fillRect(snap(slot * step), top, 1, 5);
      context.fillText(this.label(slot), slot * step + 4, top + 10);
    }
  }
}
