// Long names in little room. view/export/flame_svg.c does the like for pictures.

/** An operator's sign, which may look like a bracket; an arrow; a bracket; or what lies between them. */
const NAME_PARTS = /\boperator ?(?:<=>|<<=?|>>=?|[<>]=?|\(\))|->|\(\)|[<>()]|(?:(?!\boperator)[^<>()-])+|./g;
/** What stands before "::<T>" or "::{closure}" is no scope, but the function. */
const FIRST_SCOPE = /^.*?::(?!<…|{)/;
/** Of Go and Java. What a compiler appends after a dot is no function of its own. */
const FIRST_PACKAGE = /^(?:[\w-]+|\(\*?\w+\))[./](?!cold|part|isra|constprop|llvm|lto_priv|localalias|func\d|abi)(?=[A-Za-z_(][^ :]*$)/;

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
 * The function's own part goes last: after the arguments, the scopes, and what follows it.
 * @param {string} name
 * @param {number} room  in letters
 */
function shorten(name, room) {
  while (name.length > room && FIRST_PACKAGE.test(name)) name = name.replace(FIRST_PACKAGE, "");
  if (name.length <= room) return name;
  const [, own, remark = ""] = /** @type {string[]} */ (/^(.*?)( \[.*)?$/s.exec(withoutArguments(name)));
  for (name = own; name.length + remark.length > room && FIRST_SCOPE.test(name); ) name = name.replace(FIRST_SCOPE, "");
  name += remark;
  return name.length > room ? `${name.slice(0, Math.max(room - 1, 1))}…` : name;
}
