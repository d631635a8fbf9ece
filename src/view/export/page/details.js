// A box's figures, in the tooltip and in the line under the graph.

/**
 * @param {Tree} tree
 * @param {Box} box
 * @param {RecordedEvent} event
 * @returns {string[][]} a label, an amount, a share and a remark each
 */
function figuresOf(tree, box, event) {
  const { total } = tree.weights, { amount } = box, self = tree.selfOf(box);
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
 * @param {Box} box
 * @param {RecordedEvent} event
 */
function showStatus(tree, box, event) {
  const figures = figuresOf(tree, box, event).map(([label, amount, share]) => element("span", "figure", `${label} ${amount} (${share || "0%"})`));
  byId("status").replaceChildren(element("span", "name", box.frame.func.name), element("span", "figure", placeOf(box.frame)), ...figures);
}

/**
 * @param {Tree} tree
 * @param {Box} box
 * @param {RecordedEvent} event
 */
function fillTooltip(tree, box, event) {
  const cells = figuresOf(tree, box, event).flat().map((text) => element("span", "", text));
  if (tree.profile.isComparison) cells[1].className = cells[2].className = changeClass(box.amount);
  byId("tooltip").replaceChildren(element("div", "name", box.frame.func.name), element("div", "place", placeOf(box.frame)), element("div", "figures", ...cells));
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
