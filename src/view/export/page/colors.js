// The colours of code. view/export/flame_svg.c has the light ones too.

/** By kind: a name, a hue, and saturation and lightness for each theme. */
const KIND_LOOKS = [
  { name: "Program", hue: 18, light: [92, 72], dark: [84, 65] },
  { name: "Library", hue: 42, light: [90, 68], dark: [76, 60] },
  { name: "Kernel", hue: 158, light: [42, 66], dark: [38, 54] },
  { name: "No name", hue: 30, light: [6, 78], dark: [5, 56] },
  { name: "Blocked", hue: 212, light: [82, 74], dark: [76, 67] },
  { name: "Preempted", hue: 272, light: [66, 78], dark: [60, 73] },
  { name: "Already waiting", hue: 200, light: [32, 74], dark: [26, 62] },
  { name: "Runnable", hue: 312, light: [62, 78], dark: [56, 72] },
  { name: "Uninterruptible", hue: 186, light: [62, 62], dark: [56, 54] },
  { name: "Disk", hue: 236, light: [70, 80], dark: [64, 74] },
  { name: "Command", hue: 222, light: [16, 88], dark: [14, 70] },
];

/** For text on any of these. */
const BOX_INK = "#171412";

function isDark() {
  return document.documentElement.dataset.theme === "dark";
}

/**
 * @param {number} kind
 * @param {number} moreHue
 * @param {number} paler
 */
function kindColor(kind, moreHue = 0, paler = 0) {
  const look = KIND_LOOKS[kind], [saturation, lightness] = isDark() ? look.dark : look.light;
  return `hsl(${look.hue + moreHue} ${saturation}% ${lightness + paler}%)`;
}

/**
 * Neighbours differ a little, and a function looks the same wherever it is.
 * @param {Frame} frame
 */
function frameColor({ func, inlined }) {
  if (func.kind >= Kind.UNNAMED) return kindColor(func.kind);
  let hash = 0;
  for (let i = 0; i < Math.min(func.name.length, 200); i++) hash = (Math.imul(hash, 31) + func.name.charCodeAt(i)) >>> 0;
  return kindColor(func.kind, (hash % 13) - 6, (Math.floor(hash / 13) % 7) - 3 + (inlined ? 8 : 0));
}

/** @param {number} strength  from -1 for much less to 1 for much more */
function changeColor(strength) {
  if (!strength) return isDark() ? "hsl(222 6% 62%)" : "hsl(222 8% 86%)";
  const hue = strength > 0 ? 4 : 212, size = Math.abs(strength);
  return isDark() ? `hsl(${hue} ${45 + 40 * size}% ${74 - 10 * size}%)` : `hsl(${hue} 85% ${88 - 22 * size}%)`;
}

/** @param {Amount} amount */
function changeStrength(amount) {
  return amount.hasChanged ? clamp((2 * amount.change) / Math.max(amount.period, amount.basePeriod), -1, 1) : 0;
}

/**
 * A box that does little but wait takes the colour of its waits.
 * @param {Box} box
 * @param {Map<Frame, string>} known  the frames' colours in this theme, as far as they have been asked for
 */
function boxColor(box, known) {
  const own = known.get(box.frame) ?? frameColor(box.frame);
  known.set(box.frame, own);
  if (!box.weights.total.waits) return own;
  const { frame, amount } = box;
  const longest = amount.waits ? Math.max(...amount.waits) : 0;
  if (!amount.waits || amount.onCpu > amount.period / 10 || frame.func.kind >= Kind.BLOCKED) return own;
  return kindColor(WAIT_KINDS[amount.waits.indexOf(longest)], 0, frame.inlined ? 12 : 8);
}
