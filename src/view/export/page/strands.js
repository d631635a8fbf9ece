// A command is a name that threads have, and a strand is a stack under one command. Graphs are made of strands.

/** With more rows than this, and more commands under this share, the page would be slow and all slivers. */
const MERGE_COMMANDS = { rows: 100000, count: 32, share: 0.02 };

/**
 * Each thread's shares of all events, added up.
 * @param {Profile} profile
 */
function sharesOfThreads(profile) {
  const { sums: { thread: threadOf, period: periodOf }, threads, facts } = profile, shares = new Float64Array(threads.length);
  for (const event of facts.events.keys()) {
    const ofEvent = new Float64Array(threads.length);
    for (let sum = profile.firstSum(event, 0), end = profile.firstSum(event, facts.slots); sum < end; sum++) ofEvent[threadOf[sum]] += periodOf[sum];
    const whole = ofEvent.reduce((a, b) => a + b, 0) || 1;
    ofEvent.forEach((period, thread) => (shares[thread] += period / whole));
  }
  return shares;
}

/**
 * A process that changed its name goes by the heaviest.
 * @param {Thread[]} threads
 * @param {Float64Array} shares
 */
function nameProcesses(threads, shares) {
  const names = new Map([...threads.keys()].sort((a, b) => shares[a] - shares[b]).map((i) => [threads[i].pid, threads[i].process]));
  for (const thread of threads) thread.process = names.get(thread.pid) ?? "";
}

/**
 * Gives the commands frames. Returns each thread's, or -1 if the graph does not show them.
 * @param {Profile} profile
 * @param {Float64Array} shares
 */
function addCommands(profile, shares) {
  const { threads, facts } = profile;
  if (!facts.showsCommands) return threads.map(() => -1);
  /** @type {Map<string, number>} */
  const shareOf = new Map();
  threads.forEach(({ name }, thread) => shareOf.set(name, (shareOf.get(name) ?? 0) + shares[thread]));
  const small = new Set([...shareOf].flatMap(([name, share]) => (share < MERGE_COMMANDS.share ? [name] : [])));
  if (facts.rows <= MERGE_COMMANDS.rows || small.size <= MERGE_COMMANDS.count) small.clear();
  else facts.notes.push(`threads of ${formatCount(small.size)} names, of under ${100 * MERGE_COMMANDS.share}% each, are drawn together as [small threads]\n` +
    "The list of threads still chooses any of them.");
  const names = threads.map(({ name }) => (small.has(name) ? "[small threads]" : name));
  const frames = new Map([...new Set(names)].map((name) => [name, profile.addFrame(name, "", Kind.COMMAND, false)]));
  return names.map((name) => frames.get(name) ?? -1);
}

/**
 * Fills in the strands of rows and sums. A stack's rows are neighbours, so a command's newest strand is the only one that can fit.
 * @param {Profile} profile
 */
function makeStrands({ rows, sums, frames, commandOfThread, stackTraits }) {
  const stacks = new Int32Array(rows.stack.length), commands = new Int32Array(rows.stack.length), newest = new Int32Array(frames.length + 1).fill(-1);
  let count = 0;
  for (let row = 0; row < rows.stack.length; row++) {
    const command = commandOfThread[rows.thread[row]];
    if (newest[command + 1] < 0 || stacks[newest[command + 1]] !== rows.stack[row]) {
      stacks[count] = rows.stack[row];
      commands[count] = command;
      newest[command + 1] = count++;
    }
    rows.strand[row] = newest[command + 1];
  }
  for (let sum = 0, { strand } = sums; sum < strand.length; sum++) strand[sum] = rows.strand[strand[sum]];
  const stack = stacks.slice(0, count);
  return {
    stack,
    command: commands.slice(0, count),
    leafKind: new Uint8Array(count).map((_, strand) => stackTraits.leafKind[stack[strand]]),
    isBase: new Uint8Array(count).map((_, strand) => stackTraits.isBase[stack[strand]]),
  };
}
