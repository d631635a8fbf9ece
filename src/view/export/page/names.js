// Long names in little room. view/export/flame_svg.c does the like for pictures.

/** An operator's sign, which may look like a bracket; an arrow; a bracket; or what lies between them. */
const NAME_PARTS = /\boperator ?(?:<=>|<<=?|>>=?|[<>]=?|\(\))|->|\(\)|[<>()]|(?:(?!\boperator)[^<>()-])+|./g;
/** What stands before "::<T>" or "::{closure}" is no scope, but the function. */
const FIRST_SCOPE = /^.*?::(?!<…|{)/;
/** Of Go and Java. What a compiler appends after a dot is no function of its own. */
const FIRST_PACKAGE = /^(?:[\w-]+|\(\*?\w+\))[./](?!cold|part|isra|constprop|llvm|lto_priv|localalias|func\d|abi)(?=[A-Za-z_(][^ :]*$)/;
/** A script's function is followed by its file: "py::parse:/usr/lib/ast.py". */
const SCRIPT_FOLDERS = /(?<=[: ])\/.*\//;
const FIRST_PYTHON_SCOPE = /^(?:py::|[^.:]*\.)/;

/**
 * Puts "…" for all template arguments and parameters.
 * @param {string} name
 */
function withoutArguments(name) {
  let depth = 0;
  const bare = name.replace(NAME_PARTS, (part) => {
    if (part === "<" || part === "(") return depth++ ? "" : `${part}…`;
    if (part === ">" || part === ")") return --depth ? "" : part;
    return depth > 0 ? "" : part;
  });
  return depth ? name : bare;
}

/**
 * Drops the first scope again and again, until the name fits.
 * @param {RegExp} scope
 * @param {string} name
 * @param {number} room
 */
function withoutLeading(scope, name, room) {
  while (name.length > room && scope.test(name)) name = name.replace(scope, "");
  return name;
}

/**
 * @param {string} text
 * @param {number} room
 */
function cutEnd(text, room) {
  return text.length > room ? `${text.slice(0, Math.max(room - 1, 1))}…` : text;
}

/** @param {{name: string, pid: number, tid: number}} thread */
function threadName({ name, pid, tid }) {
  return `${name} ${tid}${pid === tid ? "" : ` in ${pid}`}`;
}

/**
 * The function's own part goes last: after the arguments, the scopes, and what follows it.
 * @param {string} name
 * @param {number} room  in letters
 */
function shorten(name, room) {
  if (name.length <= room) return name;
  if (name.startsWith("py::")) return cutEnd(withoutLeading(FIRST_PYTHON_SCOPE, name.replace(SCRIPT_FOLDERS, "…/"), room), room);
  name = withoutLeading(FIRST_PACKAGE, name.replace(SCRIPT_FOLDERS, "…/"), room);
  if (name.length <= room) return name;
  const [, own, remark = ""] = /** @type {string[]} */ (/^(.*?)( \[.*)?$/s.exec(withoutArguments(name)));
  return cutEnd(withoutLeading(FIRST_SCOPE, own, room - remark.length) + remark, room);
}
