// Draws the flame graph. The canvas is as large as what can be seen of it, however deep the stacks are.

const ROW_HEIGHT = 19;
const NARROWEST_BOX = 0.5;
const ZOOM_MS = 180;

/**
 * @typedef {{left: number, width: number}} Span  in periods
 * @typedef {object} Scene
 * @property {Tree} tree
 * @property {Box} zoom
 * @property {Box | null} cursor
 * @property {Marks | null} marks
 */

class Graph {
  /** @param {Scene} scene */
  constructor(scene) {
    this.scroller = byId("graph");
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("boxes"));
    this.scene = scene;
    /** @type {Span} */
    this.span = scene.zoom;
    /** @type {Box | null} */
    this.hovered = null;
    /** @type {Box[][]} Those in the span that are wide enough, by depth and from the left. */
    this.levels = [];
    this.animation = 0;
    /** @type {Map<Frame, string>} */
    this.colors = new Map();
    this.scroller.addEventListener("scroll", () => this.paint());
    new ResizeObserver(() => this.layOut()).observe(this.scroller);
  }

  /** @param {Scene} scene */
  show(scene) {
    const from = this.span, zoomed = scene.zoom !== this.scene.zoom, sameTree = scene.tree === this.scene.tree;
    const moved = scene.cursor !== this.scene.cursor;
    this.scene = scene;
    if (zoomed) {
      cancelAnimationFrame(this.animation);
      this.span = scene.zoom;
      this.hovered = null;
    }
    this.layOut();
    if (zoomed) this.reveal(scene.zoom, 0.4);
    if (moved && scene.cursor) this.reveal(scene.cursor, 1);
    if (zoomed && sameTree && !matchMedia("(prefers-reduced-motion: reduce)").matches) this.glide(from, performance.now());
  }

  /**
   * @param {Span} from
   * @param {number} started
   */
  glide(from, started) {
    const to = this.scene.zoom, left = (1 - Math.min(1, (performance.now() - started) / ZOOM_MS)) ** 3;
    // Widths change by equal factors, around the point that stays where it is.
    const width = to.width * (from.width / to.width) ** left;
    const way = from.width === to.width ? left : (width - to.width) / (from.width - to.width);
    this.span = left ? { left: to.left + (from.left - to.left) * way, width } : to;
    this.layOut();
    if (left) this.animation = requestAnimationFrame(() => this.glide(from, started));
  }

  /**
   * Scrolls until the box lies in the upper `share` of the graph.
   * @param {Box} box
   * @param {number} share
   */
  reveal(box, share) {
    const { scroller } = this, top = box.depth * ROW_HEIGHT;
    scroller.scrollTop = clamp(scroller.scrollTop, top + ROW_HEIGHT - share * scroller.clientHeight, top - ROW_HEIGHT);
  }

  /** Many programs start with a long chain of calls that never branches. */
  skipTrunk() {
    const trunk = this.levels.filter(([box]) => box.width > 0.95 * this.span.width).pop();
    if (trunk) this.reveal(trunk[0], 0.4);
  }

  /** Scrolls to the widest marked box, unless one like it is in sight. */
  revealMarked() {
    const { marks, zoom } = this.scene, { scrollTop, clientHeight } = this.scroller;
    const marked = this.levels.slice(zoom.depth).flat().filter((box) => marks?.functions[box.frame.func.id]);
    const widest = marked.reduce((best, box) => (box.width > best.width ? box : best), marked[0]);
    /** @param {Box} box */
    const isInSight = (box) => box.depth * ROW_HEIGHT >= scrollTop && (box.depth + 1) * ROW_HEIGHT <= scrollTop + clientHeight;
    if (widest && !marked.some((box) => isInSight(box) && box.width > widest.width / 2)) this.reveal(widest, 0.6);
  }

  layOut() {
    const { tree } = this.scene, { left, width } = this.span;
    const least = (NARROWEST_BOX * width) / this.canvas.clientWidth;
    /** @param {Box} box */
    const shows = (box) => box.width >= least && box.left < left + width && box.left + box.width > left;
    this.levels = [];
    for (let level = width ? [tree.root] : []; level.length; level = level.flatMap((box) => tree.childrenOf(box, least).filter(shows)))
      this.levels.push(level);
    byId("graph-height").style.height = `${(this.levels.length + 1) * ROW_HEIGHT}px`;
    byId("empty").hidden = width > 0;
    this.canvas.style.height = `${this.scroller.clientHeight}px`;
    this.paint();
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    const bounds = this.canvas.getBoundingClientRect();
    const at = this.span.left + ((event.clientX - bounds.left) / bounds.width) * this.span.width;
    const level = this.levels[Math.floor((event.clientY - bounds.top + this.scroller.scrollTop) / ROW_HEIGHT)];
    return level?.find((box) => box.left <= at && at < box.left + box.width) ?? null;
  }

  /** @param {Box | null} box */
  hover(box) {
    if (box === this.hovered) return;
    this.hovered = box;
    this.canvas.style.cursor = box ? "pointer" : "";
    this.paint();
  }

  paint() {
    const context = freshContext(this.canvas), { clientWidth, clientHeight } = this.canvas, top = this.scroller.scrollTop;
    const scale = clientWidth / this.span.width, ratio = devicePixelRatio;
    context.font = `11px ${styleValue("--mono")}`;
    const pen = { context, ink: styleValue("--text"), letterWidth: context.measureText("m").width };
    /** @param {number} period */
    const edge = (period) => snap(clamp((period - this.span.left) * scale, 0, clientWidth), ratio);
    for (const level of this.levels.slice(Math.max(0, Math.floor(top / ROW_HEIGHT) - 1), Math.ceil((top + clientHeight) / ROW_HEIGHT)))
      for (const box of level) {
        const x = edge(box.left), y = snap(box.depth * ROW_HEIGHT - top, ratio), width = edge(box.left + box.width) - x;
        if (width) this.paintBox(pen, box, x, y, width > 3 ? width - 1 : width);

        // Callees too narrow to be drawn must not look like time in the box itself.
        const narrow = box.children.find((child) => child.width * scale < NARROWEST_BOX), from = edge(narrow?.left ?? box.childrenEnd);
        if (!narrow && !box.widthLeftOut) continue;
        context.globalAlpha = 0.13;
        context.fillStyle = pen.ink;
        context.fillRect(from, y + ROW_HEIGHT, edge(box.childrenEnd + box.widthLeftOut) - from, ROW_HEIGHT - 1);
      }
  }

  /**
   * @param {{context: CanvasRenderingContext2D, ink: string, letterWidth: number}} pen
   * @param {Box} box
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  paintBox({ context, ink, letterWidth }, box, x, y, width) {
    const { tree, zoom, cursor, marks } = this.scene, { func } = box.frame, height = ROW_HEIGHT - 1;
    const faded = marks ? !marks.functions[func.id] : box.depth < zoom.depth;
    context.globalAlpha = faded ? 0.28 : 1;
    context.fillStyle = tree.profile.isComparison ? changeColor(changeStrength(box.amount)) : boxColor(box, this.colors);
    context.fillRect(x, y, width, height);
    if (!tree.profile.isComparison && tree.weights.total.waits && !faded) paintStates(context, box.amount, x, y + height - 3, width);
    const room = Math.floor((width - 8) / letterWidth);
    if (room >= 3) {
      context.globalAlpha = faded ? 0.6 : 1;
      context.fillStyle = faded ? ink : BOX_INK;
      context.fillText(shorten(func.name, room), x + 4, y + height / 2 + 0.5, width - 8);
    }
    if (box === cursor || (func === this.hovered?.frame.func && width > 3)) {
      context.globalAlpha = box === cursor || box === this.hovered ? 1 : 0.5;
      context.strokeStyle = ink;
      context.lineWidth = box === cursor ? 2 : 1;
      context.strokeRect(x + context.lineWidth / 2, y + context.lineWidth / 2, width - context.lineWidth, height - context.lineWidth);
    }
  }
}

/**
 * Under a box that was both on and off the CPU, a strip shows the parts.
 * @param {CanvasRenderingContext2D} context
 * @param {Amount} amount
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
function paintStates(context, amount, x, y, width) {
  if (!amount.waits) return;
  const parts = [amount.onCpu, ...amount.waits].map((period) => (width * period) / amount.period);
  if (Math.max(...parts) > width - 1) return;
  [Kind.USER, ...WAIT_KINDS].forEach((kind, i) => {
    context.fillStyle = kindColor(kind, 0, -16);
    context.fillRect(x, y, parts[i], 3);
    x += parts[i];
  });
}
