// All that the user has chosen. App.set is the only way to change it, and address.js mirrors it in the address.

/**
 * @typedef {object} Pointing
 * @property {Frame[]} zoom  a box's path
 * @property {Frame[] | null} cursor  the same, for the keyboard
 * @property {string} query
 * @property {Func | null} chosen  in the table or the panel
 * @property {boolean} dark
 *
 * @typedef {Choice & Shape & Pointing & LaneChoice} State
 */

const THEME_KEY = "tacho-theme";

/**
 * @param {Profile} profile
 * @returns {State}
 */
function initialState(profile) {
  const theme = rememberedTheme();
  return {
    event: Number(profile.isComparison), threads: null, range: null,
    inverted: profile.facts.inverted, root: null, byBase: false,
    zoom: [], cursor: null, query: "", chosen: null,
    showsLanes: startsWithLanes(profile), window: null, spot: null,
    dark: theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches,
  };
}

/** The theme is the reader's own, so it stays out of the address. A sandboxed page has no storage, and throws. */
function rememberedTheme() {
  try {
    return localStorage.getItem(THEME_KEY);
  } catch {
    return null;
  }
}

/**
 * Going back to the system's theme follows the system again.
 * @param {boolean} dark
 */
function rememberTheme(dark) {
  try {
    if (dark === matchMedia("(prefers-color-scheme: dark)").matches) localStorage.removeItem(THEME_KEY);
    else localStorage.setItem(THEME_KEY, dark ? "dark" : "light");
  } catch {
    // It lasts until the page is left.
  }
}
