// The table of functions. Rows are made as they are scrolled to.

const TABLE_ROW_HEIGHT = 22;
/** @type {Record<string, number>} In pixels, by class, as style.css has them. */
const COLUMN_WIDTHS = { amount: 136, object: 170 };
/** Of a name's cell. The margin is what it takes beside the text. */
const LEAST_NAME_WIDTH = 240, AMPLE_NAME_WIDTH = 360, NAME_MARGIN = 40;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(row: FunctionRow) => number | string} key
 * @property {(row: FunctionRow, room: number) => HTMLElement} cell  a name may have `room` letters
 */

/**
 * @param {string} title
 * @param {(row: FunctionRow) => number} period
 * @param {number} whole
 * @param {RecordedEvent} event
 * @returns {Column}
 */
function amountColumn(title, period, whole, event) {
  /** @param {FunctionRow} row */
  const cell = (row) => {
    if (!period(row)) return element("td", "amount");
    const made = element("td", "amount", formatPeriod(period(row), event), element("small", "", formatShare(period(row), whole)));
    made.style.setProperty("--share", `${(100 * period(row)) / whole}%`);
    return made;
  };
  return { title, className: "amount", key: period, cell };
}

/**
 * @param {string} title
 * @param {(row: FunctionRow) => Amount} amount
 * @param {RecordedEvent} event
 * @returns {Column}
 */
function changeColumn(title, amount, event) {
  /** @param {FunctionRow} row */
  const cell = (row) => {
    const [change, share] = formatChange(amount(row), event);
    return share ? element("td", `amount ${changeClass(amount(row))}`, change, element("small", "", share)) : element("td", "amount");
  };
  return { title, className: "amount", key: (row) => Math.abs(amount(row).change), cell };
}

/**
 * @param {Profile} profile
 * @param {Amount} total
 * @param {RecordedEvent} event
 * @returns {Column[]}
 */
function columnsFor(profile, total, event) {
  /** @type {Column} */
  const name = {
    title: "Function",
    className: "",
    key: ({ func }) => func.name,
    cell: ({ func, total: amount }, room) => {
      const color = profile.isComparison ? changeColor(changeStrength(amount)) : kindColor(func.kind);
      return Object.assign(element("td", "name", swatch(color), shorten(func.name, room)), { title: func.name });
    },
  };
  if (profile.isComparison)
    return [
      changeColumn("Change in self", (row) => row.self, event),
      changeColumn("Change in total", (row) => row.total, event),
      amountColumn("Total before", (row) => row.total.basePeriod, total.basePeriod, event),
      amountColumn("Total after", (row) => row.total.period, total.period, event),
      name,
    ];
  const waits = WAIT_KINDS.map((kind, i) => amountColumn(KIND_LOOKS[kind].name, (row) => row.total.waits?.[i] ?? 0, total.period, event));
  return [
    amountColumn("Self", (row) => row.self.period, total.period, event),
    amountColumn(profile.hasMergedCalls ? "Total, at least" : "Total", (row) => row.total.period, total.period, event),
    ...(total.waits ? [amountColumn("On CPU", (row) => row.total.onCpu, total.period, event)] : []),
    ...waits.filter((_, i) => total.waits?.[i]),
    name,
    { title: "Object", className: "object", key: ({ func }) => func.object, cell: ({ func }) => element("td", "object", func.object) },
  ];
}

/**
 * The name gets its room first. Columns that would take it move behind the name, where they are scrolled to.
 * @param {Column[]} columns
 * @param {number} width
 */
function fitColumns(columns, width) {
  const at = columns.findIndex(({ className }) => !className), ahead = clamp(Math.floor((width - LEAST_NAME_WIDTH) / COLUMN_WIDTHS.amount), 1, at);
  const others = columns.reduce((sum, { className }) => sum + (COLUMN_WIDTHS[className] ?? 0), 0);
  const nameWidth = width - others >= AMPLE_NAME_WIDTH ? width - others : Math.max(width - ahead * COLUMN_WIDTHS.amount, LEAST_NAME_WIDTH);
  return { placed: [...columns.slice(0, ahead), columns[at], ...columns.slice(ahead, at), ...columns.slice(at + 1)], nameWidth, width: others + nameWidth };
}

class Table {
  /**
   * @param {(func: Func | null, gesture?: unknown) => void} choose
   * @param {(func: Func) => void} open
   */
  constructor(choose, open) {
    this.choose = choose;
    this.open = open;
    this.scroller = byId("functions");
    this.body = byId("rows");
    /** @type {FunctionRow[]} */
    this.rows = [];
    /** @type {Column[]} */
    this.columns = [];
    /** @type {Func | null} */
    this.chosen = null;
    this.order = { title: "", descending: true };
    this.layout = { placed: this.columns, nameWidth: 0, width: 0 };
    this.width = this.rowsInSight = 0;
    /** Asking the element would lay the page out once more. */
    this.isScrolled = false;
    this.measure();
    new ResizeObserver(() => this.resize()).observe(this.scroller);
    this.scroller.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.scroller;
      this.isScrolled = scrollTop > 0;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.extend();
    });
    this.scroller.addEventListener("keydown", (event) => this.press(event));
  }

  /**
   * @param {FunctionRow[]} rows
   * @param {Column[]} columns
   */
  show(rows, columns) {
    const column = columns.find(({ title }) => title === this.order.title) ?? columns[0], sign = this.order.descending ? -1 : 1;
    this.order.title = column.title;
    this.columns = columns;
    this.rows = rows.map((row) => ({ row, key: column.key(row) }))
      .sort(({ row: a, key: first }, { row: b, key: second }) =>
        (first === second ? 0 : first > second ? sign : -sign) || b.total.period - a.total.period || a.func.id - b.func.id)
      .map(({ row }) => row);
    if (this.isScrolled) this.scroller.scrollTop = 0;
    this.fill();
  }

  measure() {
    this.width = this.scroller.clientWidth;
    this.rowsInSight = Math.ceil(this.scroller.clientHeight / TABLE_ROW_HEIGHT);
  }

  resize() {
    const { width } = this;
    this.measure();
    if (this.width !== width) this.fill();
    else if (this.body.childElementCount <= this.rowsInSight) this.extend();
  }

  fill() {
    this.layout = fitColumns(this.columns, this.width);
    /** @type {HTMLElement} */ (this.body.parentElement).style.width = `${this.layout.width}px`;
    byId("columns").replaceChildren(...this.layout.placed.map((each) => this.heading(each)));
    this.body.replaceChildren();
    this.extend();
  }

  /** @param {Column} column */
  heading(column) {
    const { title, className } = column, button = element("button", "", title), cell = element("th", className, button);
    if (title === this.order.title) cell.setAttribute("aria-sort", this.order.descending ? "descending" : "ascending");
    button.addEventListener("click", () => {
      this.order = { title, descending: title === this.order.title ? !this.order.descending : className === "amount" };
      this.show(this.rows, this.columns);
      byId("columns").querySelectorAll("button")[this.layout.placed.indexOf(column)].focus();
    });
    return cell;
  }

  extend() {
    const shown = this.body.childElementCount, room = Math.floor((this.layout.nameWidth - NAME_MARGIN) / NAME_LETTER_WIDTH);
    for (const row of this.rows.slice(shown, shown + this.rowsInSight + 3)) {
      const line = element("tr", row.func === this.chosen ? "chosen" : "", ...this.layout.placed.map((column) => column.cell(row, room)));
      line.addEventListener("click", (click) => click.detail > 1 || this.choose(row.func === this.chosen ? null : row.func));
      line.addEventListener("dblclick", () => this.open(row.func));
      this.body.append(line);
    }
  }

  /** @param {Func | null} func */
  mark(func) {
    this.chosen = func;
    Array.from(this.body.children).forEach((line, i) => line.classList.toggle("chosen", this.rows[i].func === func));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const direction = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (event.key === "Enter" && event.target === this.scroller && this.chosen) this.open(this.chosen);
    if (!direction || !this.rows.length) return;
    event.preventDefault();
    const next = clamp(this.rows.findIndex(({ func }) => func === this.chosen) + direction, 0, this.rows.length - 1);
    while (next >= this.body.childElementCount) this.extend();
    this.scroller.focus();
    this.choose(this.rows[next].func, this);
    this.body.children[next].scrollIntoView({ block: "nearest" });
  }
}
