// Puts lanes into rows. Threads of one name that never lived at the same time share one, so a build of thousands fits a screen.

/** More processes of one name than this, with several threads each, are no longer listed one by one. */
const PROCESSES_APART = 8;

/**
 * @typedef {object} LaneRow
 * @property {string} label
 * @property {string} remark  an id, or how many share the row
 * @property {Lane[]} lanes  by their start
 * @property {boolean} isSum  of the rows below it, which are its members
 * @property {boolean} isMember
 * @property {boolean} isOfCalls  that the lanes of a row above it made
 * @property {boolean} showsCommands  on its lanes
 */

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

/**
 * Into as few rows as there were lanes at once.
 * @param {Lane[]} lanes  by their start
 */
function packLanes(lanes) {
  const byEnd = [...lanes.keys()].sort((a, b) => lanes[a].end - lanes[b].end), rowOf = new Int32Array(lanes.length);
  /** @type {Lane[][]} */
  const rows = [];
  /** @type {number[]} */
  const free = [];
  let ended = 0;
  lanes.forEach((lane, number) => {
    while (lanes[byEnd[ended]].end < lane.start) free.push(rowOf[byEnd[ended++]]);
    rowOf[number] = free.pop() ?? rows.push([]) - 1;
    rows[rowOf[number]].push(lane);
  });
  return rows;
}

/**
 * @param {Lanes} all
 * @param {Lane[]} lanes  of one process, or of several with one name
 * @returns {LaneRow[]}
 */
function rowsOfGroup(all, lanes) {
  const leaders = [...new Set(lanes.map((lane) => all.list[lane.leader]))], isMember = lanes.length > leaders.length;
  // A server's processes all have the command line of the first, which would only cover their lanes.
  const showsCommands = leaders.length === 1 ? !isMember : leaders.some((leader) => leader.commandLine !== leaders[0].commandLine);
  const rows = [...groupBy(lanes, (lane) => lane.name)].flatMap(([label, namesakes]) => packLanes(namesakes).map((packed) => (
    { label, remark: packed.length > 1 ? `×${formatCount(packed.length)}` : `${packed[0].tid}`, lanes: packed, isSum: false, isOfCalls: false, isMember, showsCommands })));
  if (!isMember) return rows;
  const remark = leaders.length > 1 ? `×${formatCount(leaders.length)}` : `${leaders[0].pid}`;
  return [{ label: leaders[0].name, remark, lanes, isSum: true, isOfCalls: false, isMember: false, showsCommands: leaders.length === 1 }, ...rows];
}

/**
 * A row for each depth.
 * @param {LaneRow} row
 * @param {Map<Lane | null, Lane[]>} callsOf
 * @returns {LaneRow[]}
 */
function rowsOfCalls(row, callsOf) {
  const byDepth = groupBy(row.isSum ? [] : row.lanes.flatMap((lane) => callsOf.get(lane) ?? []), (lane) => lane.callDepth);
  return [...byDepth].map(([depth, lanes]) => (
    { label: depth > 1 ? "" : "timed calls", remark: "", lanes, isSum: false, isOfCalls: true, isMember: true, showsCommands: false }));
}

/**
 * Programs stand in the order in which they first ran.
 * @param {Lanes} all
 */
function arrangeLanes(all) {
  const byStart = [...all.shown].sort((a, b) => a.start - b.start || a.tid - b.tid), callsOf = groupBy(all.ofCalls, (lane) => lane.caller);
  const rows = [...groupBy(byStart, (lane) => all.list[lane.leader].name).values()].flatMap((lanes) => {
    const threaded = new Set(lanes.filter((lane) => all.list[lane.leader] !== lane).map((lane) => lane.leader));
    const groups = threaded.size > PROCESSES_APART ? [lanes] : groupBy(lanes, (lane) => (threaded.has(lane.leader) ? lane.leader : -1)).values();
    return [...groups].flatMap((group) => rowsOfGroup(all, group));
  });
  return callsOf.size ? rows.flatMap((row) => [row, ...rowsOfCalls(row, callsOf)]) : rows;
}
