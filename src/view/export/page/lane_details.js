// A stretch of a lane in words: in the tooltip, and under the lanes once it is clicked.

/** By enum waker_kind. */
const WAKER_WORDS = ["", "Its wake-up was not seen", "Woken by an unknown thread", "Woken by a timer", "Woken by an interrupt", "Woken by a soft interrupt"];
const TOOLTIP_FRAMES = 8;

/**
 * @param {number} state
 * @param {LaneFacts} facts
 */
function stateName(state, { basis }) {
  return ["Running", "Running (estimated)", "Runnable", "Blocked", "Timed call", basis <= Basis.SAMPLES ? "Not sampled" : "Not known"][state];
}

/**
 * A row's functions, the innermost first.
 * @param {Profile} profile
 * @param {number} row
 */
function functionsOfRow({ rows, paths, pathStart, frames }, row) {
  const stack = rows.stack[row];
  return Array.from(paths.subarray(pathStart[stack], pathStart[stack + 1]), (frame) => frames[frame].func).reverse();
}

/**
 * Where the sleep was ended from, without the made-up root.
 * @param {Profile} profile
 * @param {number} interval
 */
function wakerStackOf(profile, interval) {
  const row = profile.lanes.intervals.wakerRow[interval] ?? -1;
  return row < 0 ? [] : functionsOfRow(profile, row).slice(0, -1);
}

/**
 * The innermost ones say little about why a thread is there.
 * @param {Func[]} functions
 */
function withoutKernel(functions) {
  const outside = functions.filter((func) => func.kind !== Kind.KERNEL);
  return outside.length ? outside : functions;
}

/**
 * The row of the stretch's sample that is nearest to the time, or -1.
 * @param {Lanes} lanes
 * @param {Stretch} stretch
 * @param {number} time
 */
function nearestSample(lanes, { lane, start, end }, time) {
  const { samples } = lanes, next = lanes.sampleFrom(lane, time);
  const [nearest] = [next - 1, next]
    .filter((at) => at >= lane.firstSample && at < lane.endSample && samples.time[at] >= start && samples.time[at] <= end)
    .sort((a, b) => Math.abs(samples.time[a] - time) - Math.abs(samples.time[b] - time));
  return nearest === undefined ? -1 : samples.row[nearest];
}

/**
 * What the thread did meanwhile.
 * @param {Lanes} lanes
 * @param {Lane} thread
 * @param {TimeRange} range
 */
function describeParts(lanes, thread, range) {
  const parts = lanes.load([thread], range, 1).map(([share]) => Math.round(share * (range.end - range.start)));
  return parts.flatMap((time, state) => (time > 0 ? [`${stateName(state, lanes.facts)} ${formatTime(time)}`] : [])).join(", ");
}

/**
 * @param {Profile} profile
 * @param {Spot} spot
 */
function describeSpot(profile, spot) {
  const { lanes } = profile, { intervals } = lanes, stretch = lanes.stretchAt(spot), length = stretch.end - stretch.start;
  const { caller } = spot.lane, waitRow = caller ? -1 : intervals.row[stretch.interval] ?? -1;
  const row = waitRow >= 0 ? waitRow : nearestSample(lanes, { ...stretch, lane: caller ?? spot.lane }, spot.time);
  const functions = row >= 0 ? functionsOfRow(profile, row) : [];
  const state = caller ? (stretch.interval < 0 ? "No timed call" : lanes.callName(stretch.interval))
    : waitRow >= 0 ? KIND_LOOKS[functions[0].kind].name : stateName(stretch.state, lanes.facts);
  /** @type {Lane | undefined} */
  const waker = lanes.list[intervals.waker[stretch.interval]];
  return {
    stretch, waker,
    title: `${state} for ${formatTime(length)}`,
    place: `${threadName(spot.lane)}, from ${formatInstant(stretch.start, Math.max(length / 100, 1), profile.facts)}`,
    parts: caller ? describeParts(lanes, caller, stretch) : "",
    commandLine: lanes.list[spot.lane.leader].commandLine,
    wakerText: waker ? `Woken by ${threadName(waker)}` : WAKER_WORDS[intervals.wakerKind[stretch.interval] ?? 0],
    stackLabel: waitRow >= 0 ? "In" : "Nearest sample",
    stack: functions.slice(Number(waitRow >= 0)),
  };
}

/**
 * @param {Profile} profile
 * @param {Spot} spot
 */
function fillLaneTooltip(profile, spot) {
  const { title, place, parts, commandLine, wakerText, stackLabel, stack } = describeSpot(profile, spot), frames = withoutKernel(stack);
  byId("tooltip").replaceChildren(
    element("div", "name", title), element("div", "place", place), element("div", "command", commandLine), element("div", "", wakerText || parts),
    element("div", "place", frames.length ? `${stackLabel}:` : ""),
    ...frames.slice(0, TOOLTIP_FRAMES).map((func) => element("div", "frame", shorten(func.name, 70))));
}

/**
 * @param {Profile} profile
 * @param {Lane[]} lanes  of a row
 * @param {TimeRange} range
 */
function fillLoadTooltip({ lanes: all }, lanes, range) {
  const figures = all.load(lanes, range, 1).flatMap(([threads], state) =>
    (threads >= 0.005 ? [element("div", "", `${stateName(state, all.facts)}: ${threads.toFixed(2)}`)] : []));
  byId("tooltip").replaceChildren(element("div", "name", `Threads, on average over ${formatTime(range.end - range.start)}`), ...figures);
}

/**
 * @param {Profile} profile
 * @param {Spot | null} spot
 */
function showSpot(profile, spot) {
  byId("spot").hidden = !spot;
  if (!spot) return;
  const { stretch, title, place, parts, commandLine, waker, wakerText, stackLabel, stack } = describeSpot(profile, spot);
  byId("spot-title").textContent = title;
  byId("spot-parts").textContent = parts;
  byId("spot-place").textContent = place;
  byId("spot-command").textContent = byId("spot-command").title = commandLine;
  Object.assign(byId("spot-waker"), { textContent: wakerText, hidden: !wakerText, disabled: !waker?.isShown });
  byId("spot-wait").hidden = !formerWait(profile.lanes, spot);
  // Whoever has followed a sleep to its waker wants that very moment, and not a sample near it.
  const waking = wakerStackOf(profile, profile.lanes.sleepEndedAt(spot));
  showStack("spot-stack", waking.length ? "Ended a sleep in" : stackLabel, waking.length ? waking : stack);
  showStack("spot-waker-stack", "Woken from", wakerStackOf(profile, stretch.interval));
}

/**
 * @param {string} id
 * @param {string} label
 * @param {Func[]} stack
 */
function showStack(id, label, stack) {
  byId(id).hidden = !stack.length;
  byId(id).replaceChildren(`${label}:`, ...stack.map((func) => element("span", func.kind === Kind.KERNEL ? "" : "name", shorten(func.name, 60))));
}

/**
 * The thread's last sleep before the spot.
 * @param {Lanes} lanes
 * @param {Spot} spot
 * @returns {Spot | null}
 */
function formerWait(lanes, { lane, time }) {
  for (let at = lanes.intervalFrom(lane, time) - 1; at >= lane.firstInterval; at--)
    if (lanes.intervals.state[at] === LaneState.BLOCKED) return { lane, time: lanes.intervals.start[at] };
  return null;
}

/**
 * Where its stretch was ended: the waker's lane, just before.
 * @param {Lanes} lanes
 * @param {Spot} spot
 * @returns {Spot | null}
 */
function wakerOf(lanes, spot) {
  const { interval, end } = lanes.stretchAt(spot), lane = lanes.list[lanes.intervals.waker[interval]];
  return lane?.isShown ? { lane, time: end - 1 } : null;
}

/**
 * What the reader must know to trust the lanes.
 * @param {Profile} profile
 */
function describeBasis({ lanes: { facts }, facts: { slotWidth } }) {
  return [
    ["Only births and ends are known. Record with --off-cpu for the rest.",
      `Estimated from a sample every ${formatTime(facts.estimatePeriod)}. Record with --off-cpu to see the waits.`,
      "Measured, but without the stacks and wakers that --off-cpu shows.", ""][facts.basis],
    facts.summedGrain ? `Within each ${formatTime(facts.summedGrain)}, stretches are summed by state.` : "",
    facts.isExact ? "" : `A selection goes by ${formatTime(slotWidth)}; --time gives a closer look.`,
  ].filter(Boolean).join(" ");
}
