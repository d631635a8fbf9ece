// A drag that selects a range of time, in the timeline or in the lanes.

/** Where a step takes longer than this, only the range's outline follows the pointer, and the rest when that rests. */
const SLOW_STEP_MS = 70, REST_MS = 120;
/** For a guess at that, before the first step. */
const STRANDS_PER_MS = 1000;

class RangeDrag {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    /** @type {TimeRange | null} While the graph lags behind. */
    this.pending = null;
    this.stepMs = app.profile.strands.stack.length / STRANDS_PER_MS;
    this.restTimer = 0;
  }

  /**
   * @param {PointerEvent} press
   * @param {(move: PointerEvent) => TimeRange | null} rangeTo
   * @param {() => void} click  if the pointer never moves
   */
  follow(press, rangeTo, click) {
    const { app } = this;
    let hasMoved = false;
    followDrag(press, (move) => {
      const range = (hasMoved ||= Math.abs(move.clientX - press.clientX) > 2) && rangeTo(move), former = this.pending ?? app.state.range;
      if (!range || (range.start === former?.start && range.end === former.end)) return;
      this.pending = range;
      clearTimeout(this.restTimer);
      if (this.stepMs < SLOW_STEP_MS) return this.apply(press);
      this.restTimer = setTimeout(() => this.apply(press), REST_MS);
      app.timeline.markRange(range);
      app.laneView.painter.markRange(range);
    }, () => (hasMoved ? this.apply(press) : click()));
  }

  /** @param {PointerEvent} gesture */
  apply(gesture) {
    const range = this.pending, began = performance.now();
    clearTimeout(this.restTimer);
    this.pending = null;
    if (!range) return;
    this.app.set({ range }, gesture);
    this.stepMs = performance.now() - began;
  }
}
