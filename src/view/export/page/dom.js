// Small helpers for the document. Text from a profile only ever becomes text nodes.

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} color */
function swatch(color) {
  const made = element("i", "swatch");
  made.style.background = color;
  return made;
}

/** @param {string} name */
function styleValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

/** Of the monospaced font, at the size of names in text. */
const NAME_LETTER_WIDTH = 7.25;

/**
 * navigator.clipboard is missing from a page that came over plain http. Returns whether it worked.
 * @param {string} text
 */
function copyText(text) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement), field = Object.assign(document.createElement("textarea"), { value: text });
  document.body.append(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  focused?.focus({ preventScroll: true });
  return copied;
}

/**
 * Empties the canvas and gives it the screen's resolution. Drawing is in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";
  return context;
}

/**
 * The nearest edge of a pixel on the screen.
 * @param {number} position
 * @param {number} ratio  asking the window for it is slow
 */
function snap(position, ratio = devicePixelRatio) {
  return Math.round(position * ratio) / ratio;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * Calls `move` until the button that `press` put down is let go.
 * @param {PointerEvent} press
 * @param {(event: PointerEvent) => void} move
 * @param {() => void} [release]  not called if the browser takes the drag for itself, as to scroll
 */
function followDrag(press, move, release = () => {}) {
  const target = /** @type {HTMLElement} */ (press.currentTarget);
  target.setPointerCapture(press.pointerId);
  const listening = new AbortController(), { signal } = listening;
  target.addEventListener("pointermove", move, { signal });
  target.addEventListener("pointerup", release, { signal });
  target.addEventListener("lostpointercapture", () => listening.abort(), { signal });
}
