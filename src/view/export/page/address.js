// The state in the page's address, so that a view can be reloaded or mailed, and Back undoes a step.
// Things are named by what they are, not by their numbers, so an address also fits the next recording's page.

/** Browsers refuse a page that rewrites its address much more often. */
const ADDRESS_PAUSE_MS = 300;

/**
 * @template Value
 * @typedef {object} AddressField
 * @property {string} name
 * @property {(value: Value, profile: Profile) => string} write
 * @property {(text: string, profile: Profile) => Value | undefined} read  undefined if the page has no such thing
 */

/**
 * A part of the state is in the address if it has a row here, and differs from how the page starts.
 * @type {{[Key in keyof State]?: AddressField<State[Key]>}}
 */
const ADDRESS_FIELDS = {
  event: {
    name: "event",
    write: (event, { facts }) => eventKeys(facts)[event],
    read: (text, { facts }) => [...facts.events.keys()].find((event) => eventKeys(facts)[event] === text && !facts.events[event].isBase),
  },
  threads: { name: "threads", write: writeThreads, read: readThreads },
  range: rangeField("range"),
  inverted: switchField("direction", "top-down", "inverted"),
  byBase: {
    ...switchField("widths", "after", "before"),
    read: (text, { isComparison }) => (isComparison ? text === "before" : undefined),
  },
  root: functionField("join"),
  zoom: { name: "zoom", write: (path) => path.map(frameKey).join("."), read: readPath },
  query: { name: "search", write: (query) => query, read: (text) => text },
  chosen: functionField("function"),
  showsLanes: { ...switchField("lanes", "hidden", "shown"), read: (text, profile) => (hasLanes(profile) ? text === "shown" : undefined) },
  window: rangeField("window"),
  spot: SPOT_FIELD,
};

/**
 * @param {string} name
 * @param {string} off
 * @param {string} on
 * @returns {AddressField<boolean>}
 */
function switchField(name, off, on) {
  return { name, write: (value) => (value ? on : off), read: (text) => (text === on || text === off ? text === on : undefined) };
}

/**
 * In seconds, as the timeline is labelled.
 * @param {string} name
 * @returns {AddressField<TimeRange | null>}
 */
function rangeField(name) {
  return {
    name,
    write: (range, { facts }) => (range ? [range.start, range.end].map((time) => formatSeconds(facts.start + time)).join(",") : ""),
    read: (text, { facts }) => {
      const [start, end] = text.split(",").map((seconds) => clamp(Math.round(Number(seconds) * 1e9) - facts.start, 0, facts.slots * facts.slotWidth));
      return start < end && facts.slots > 1 ? { start, end } : undefined;
    },
  };
}

/**
 * @param {string} name
 * @returns {AddressField<Func | null>}
 */
function functionField(name) {
  return {
    name,
    write: (func) => (func ? functionKey(func) : ""),
    read: (text, { functions }) => functions.find((func) => functionKey(func) === text),
  };
}

/**
 * Two events may have one name.
 * @param {Facts} facts
 */
function eventKeys({ events }) {
  return events.map(({ name }, i) => (events.findIndex((event) => event.name === name) < i ? `${name}~${i}` : name));
}

/**
 * A hash, since a stack of C++ names would make an address of many kilobytes.
 * @param {Func} func
 */
function functionKey({ name, object }) {
  const text = `${name}\n${object}`;
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** @param {Frame} frame */
function frameKey({ func, inlined }) {
  return functionKey(func) + (inlined ? "-" : "");
}

/**
 * @param {string} text
 * @param {Profile} profile
 */
function readPath(text, { frames }) {
  const byKey = new Map(frames.map((frame) => [frameKey(frame), frame])), keys = text.split(".");
  const path = keys.flatMap((key) => byKey.get(key) ?? []);
  return path.length === keys.length ? path : undefined;
}

/** The ways to name threads, the widest first: by their program, by an id, and under one of its names. */
const THREAD_KEYS = {
  program: (/** @type {string} */ process) => `${encodeURIComponent(process)}*`,
  id: (/** @type {Thread} */ { tid }) => `${tid}`,
  name: (/** @type {Thread} */ { pid, tid, name }) => `${pid}.${tid}.${encodeURIComponent(name)}`,
};

/**
 * @param {Set<number> | null} chosen
 * @param {Profile} profile
 */
function writeThreads(chosen, { threads }) {
  if (!chosen) return "";
  const members = [...chosen].map((member) => threads[member]);
  const wholePrograms = new Set(members.map(({ process }) => process)), wholeIds = new Set(members.map(({ tid }) => tid));
  threads.forEach(({ process, tid }, member) => {
    if (chosen.has(member)) return;
    wholePrograms.delete(process);
    wholeIds.delete(tid);
  });
  const { program, id, name } = THREAD_KEYS, apart = members.filter(({ process }) => !wholePrograms.has(process));
  const keys = [...[...wholePrograms].map(program), ...apart.map((thread) => (wholeIds.has(thread.tid) ? id(thread) : name(thread)))];
  return [...new Set(keys)].sort().join(",");
}

/**
 * @param {string} text
 * @param {Profile} profile
 */
function readThreads(text, { threads, isComparison }) {
  const keys = new Set(text.split(",")), { program, id, name } = THREAD_KEYS, namesOne = text.includes(".");
  const programs = new Set([...new Set(threads.map(({ process }) => process))].filter((process) => keys.has(program(process))));
  /** @param {Thread} thread */
  const isNamed = (thread) => programs.has(thread.process) || keys.has(id(thread)) || (namesOne && keys.has(name(thread)));
  const chosen = new Set([...threads.keys()].filter((member) => isNamed(threads[member])));
  // The two sides of a comparison have different threads.
  return chosen.size && !isComparison ? chosen : undefined;
}

class Address {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.initial = initialState(profile);
    this.fields = /** @type {[keyof State, AddressField<unknown>][]} */ (Object.entries(ADDRESS_FIELDS));
    /** The state that the address has, or is about to get. */
    this.state = this.initial;
    /** @type {unknown} What made the newest entry of the history. */
    this.gesture = null;
    this.timer = 0;
    /** @type {WeakMap<object, string>} No value of the state is ever changed, and naming threads takes a look at all. */
    this.written = new WeakMap();
  }

  /**
   * @param {AddressField<unknown>} field
   * @param {unknown} value
   */
  textFor({ write }, value) {
    if (!(value instanceof Set)) return write(value, this.profile);
    const text = this.written.get(value) ?? write(value, this.profile);
    this.written.set(value, text);
    return text;
  }

  /** @param {State} state */
  textOf(state) {
    const parts = new URLSearchParams();
    for (const [key, field] of this.fields) {
      const text = this.textFor(field, state[key]);
      if (text !== this.textFor(field, this.initial[key])) parts.set(field.name, text);
    }
    // A mail program may take punctuation at the end of an address for the sentence's.
    return String(parts).replaceAll("%2C", ",").replace(/[,.*-]$/, "$&&v=1");
  }

  /** How the address differs from the state that it had, and the names of its parts that do not fit this page. */
  read() {
    const { profile } = this, parts = new URLSearchParams(location.hash.slice(1)), unfit = [];
    /** @type {Partial<Record<keyof State, unknown>>} */
    const differing = {};
    for (const [key, field] of this.fields) {
      const text = parts.get(field.name), found = text ? field.read(text, profile) : undefined, value = found ?? this.initial[key];
      if (text && found === undefined) unfit.push(field.name);
      if (this.textFor(field, value) !== this.textFor(field, this.state[key])) differing[key] = value;
    }
    const changes = /** @type {Partial<State>} */ (differing);
    clearTimeout(this.timer);
    Object.assign(this, { state: { ...this.state, ...changes }, gesture: null, timer: 0 });
    return { changes, unfit };
  }

  /**
   * @param {State} state
   * @param {unknown} gesture  see App.set
   */
  write(state, gesture) {
    if (gesture && gesture === this.gesture) {
      this.state = state;
      this.timer ||= setTimeout(() => this.settle(), ADDRESS_PAUSE_MS);
      return;
    }
    const text = this.textOf(state);
    if (text === this.textOf(this.state)) return;
    this.settle();
    Object.assign(this, { state, gesture });
    history.pushState(null, "", addressWith(text));
  }

  /** Brings the newest entry up to date with its gesture. */
  settle() {
    if (this.timer) history.replaceState(null, "", addressWith(this.textOf(this.state)));
    clearTimeout(this.timer);
    this.timer = 0;
  }
}

/** @param {string} fragment */
function addressWith(fragment) {
  return Object.assign(new URL(location.href), { hash: fragment });
}
