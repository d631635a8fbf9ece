// The figures of a box or a function, in the tooltip and in the line under the graph.

const LONGEST_TOOLTIP_NAME = 480;
/** In pixels, as style.css has it. */
const STATUS_GAP = 14;

/** @typedef {{frame: Frame, amount: Amount, self: Amount}} Subject */

/**
 * @param {Tree} tree
 * @param {Box} box
 * @returns {Subject}
 */
function subjectOf(tree, box) {
  return { frame: box.frame, amount: box.amount, self: tree.selfOf(box) };
}

/**
 * @param {Tree} tree
 * @param {Subject} subject
 * @param {RecordedEvent} event
 * @returns {string[][]} a label, an amount, a share and a remark each
 */
function figuresOf(tree, { amount, self }, event) {
  const { total } = tree.weights;
  /** @type {(label: string, period: number, whole: number, samples?: number) => string[]} */
  const line = (label, period, whole, samples) =>
    [label, formatPeriod(period, event), formatShare(period, whole), samples === undefined ? "" : counted(samples, "sample")];
  if (tree.profile.isComparison)
    return [
      ["Change", ...formatChange(amount, event), amount.hasChanged ? "" : "within sampling error"],
      line("Before", amount.basePeriod, total.basePeriod, amount.baseSamples),
      line("After", amount.period, total.period, amount.samples),
    ];
  const lines = [line("Total", amount.period, total.period, amount.samples)];
  if (self.period) lines.push(line("Self", self.period, total.period, self.samples));
  if (amount.waits) {
    const names = ["On CPU", ...WAIT_KINDS.map((kind) => KIND_LOOKS[kind].name)];
    [amount.onCpu, ...amount.waits].forEach((period, i) => period && lines.push(line(names[i], period, total.period)));
  }
  return lines;
}

/** @param {Frame} frame */
function placeOf({ func, inlined }) {
  return inlined ? `inlined in ${func.object}` : func.object;
}

/**
 * @param {Tree} tree
 * @param {Subject} subject
 * @param {RecordedEvent} event
 */
function showStatus(tree, subject, event) {
  const { frame } = subject, status = byId("status"), name = element("span", "name");
  const figures = figuresOf(tree, subject, event).map(([label, amount, share]) => element("span", "figure", `${label} ${amount} (${share || "0%"})`));
  status.replaceChildren(name, element("span", "figure", placeOf(frame)), ...figures);
  // The name takes what the figures leave, and half of the line if it needs to.
  const taken = Array.from(status.children).reduce((sum, part) => sum + part.clientWidth + STATUS_GAP, STATUS_GAP);
  const room = Math.max(status.clientWidth - taken, status.clientWidth / 2);
  Object.assign(name, { textContent: shorten(frame.func.name, Math.floor(room / NAME_LETTER_WIDTH)), title: frame.func.name });
}

/**
 * @param {Tree} tree
 * @param {Box} box
 * @param {RecordedEvent} event
 */
function fillTooltip(tree, box, event) {
  const cells = figuresOf(tree, subjectOf(tree, box), event).flat().map((text) => element("span", "", text));
  if (tree.profile.isComparison) cells[1].className = cells[2].className = changeClass(box.amount);
  byId("tooltip").replaceChildren(element("div", "name", shorten(box.frame.func.name, LONGEST_TOOLTIP_NAME)), element("div", "place", placeOf(box.frame)), element("div", "figures", ...cells));
}

/** @param {MouseEvent | null} pointer  null hides it */
function moveTooltip(pointer) {
  const tooltip = byId("tooltip"), gap = 16;
  tooltip.hidden = !pointer;
  if (!pointer) return;
  const fitsBelow = pointer.clientY + gap + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${clamp(pointer.clientX + gap, 0, innerWidth - tooltip.offsetWidth - gap)}px`;
  tooltip.style.top = `${fitsBelow ? pointer.clientY + gap : pointer.clientY - gap - tooltip.offsetHeight}px`;
}
