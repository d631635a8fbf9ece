// Numbers as text.

/** @param {number} count */
function formatCount(count) {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} nanoseconds */
function formatTime(nanoseconds) {
  const power = Math.min(3, Math.max(0, Math.floor(Math.log10(nanoseconds) / 3)));
  const value = nanoseconds / 1000 ** power;
  return nanoseconds ? `${value.toFixed(value < 10 ? 2 : value < 100 ? 1 : 0)} ${["ns", "µs", "ms", "s"][power]}` : "0";
}

/**
 * With all its digits, and never an exponent.
 * @param {number} nanoseconds
 */
function formatSeconds(nanoseconds) {
  return (nanoseconds / 1e9).toFixed(9).replace(/\.?0+$/, "");
}

/**
 * A moment on the timeline, with all the digits that tell slots apart.
 * @param {number} nanoseconds
 * @param {number} duration
 */
function formatMoment(nanoseconds, duration) {
  return duration < 1e9 ? `${nanoseconds / 1e6} ms` : `${nanoseconds / 1e9} s`;
}

/**
 * A moment as the timeline and --time count it, with the digits that tell such steps apart.
 * @param {number} time
 * @param {number} step
 * @param {Facts} facts
 */
function formatInstant(time, step, { start }) {
  return `${((start + time) / 1e9).toFixed(clamp(9 - Math.floor(Math.log10(step)), 0, 9))} s`;
}

/**
 * @param {number} period
 * @param {RecordedEvent} event
 */
function formatPeriod(period, event) {
  if (event.isTime) return formatTime(period);
  const power = Math.min(5, Math.floor(Math.log10(period) / 3));
  return period < 1e6 ? formatCount(period) : `${(period / 1000 ** power).toFixed(2)} ${" kMGTP"[power]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  return percent && percent < 0.005 ? "<0.01%" : `${percent.toFixed(percent < 1 && percent ? 2 : 1)}%`;
}

/**
 * The change, and the same as a share of what was before.
 * @param {Amount} amount
 * @param {RecordedEvent} event
 */
function formatChange(amount, event) {
  const sign = amount.change < 0 ? "−" : amount.change > 0 ? "+" : "", size = Math.abs(amount.change);
  if (!size) return ["0", ""];
  const share = !amount.basePeriod ? "new" : !amount.period ? "gone"
    : size >= amount.basePeriod ? `×${(amount.period / amount.basePeriod).toFixed(1)}` : sign + formatShare(size, amount.basePeriod);
  return [sign + formatPeriod(size, event), share];
}

/**
 * The style for a change.
 * @param {Amount} amount
 */
function changeClass(amount) {
  return !amount.hasChanged ? "" : amount.change > 0 ? "more" : "less";
}
