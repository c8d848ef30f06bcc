// The sortable table of seeds. Only the rows in view exist in the page.

import { element, figure } from "./dom.js";

const ROW_PX = 28;
const SPARE_ROWS = 8;

export class SeedTable {
  sort = { column: "doubt", sign: -1 };

  constructor(frame, seeds) {
    Object.assign(this, { frame, seeds, head: element("tr"), body: element("tbody") });
    frame.append(element("table", {}, element("thead", {}, this.head), this.body));
    frame.addEventListener("scroll", () => this.#render());
    frame.addEventListener("mouseleave", () => seeds.hover(-1));
    new ResizeObserver(() => this.order && this.#render()).observe(frame);
    seeds.on("load", () => this.#arrange());
    seeds.on("select", (source) => {
      if (source === "photo") this.#scrollTo([...seeds.selected].at(-1));
      this.#render();
    });
  }

  /** Select the next seed down or up the table. */
  step(by) {
    const position = this.order.indexOf([...this.seeds.selected].at(-1));
    const row = this.order[position < 0 ? 0 : position + by];
    if (row === undefined) return;
    this.#scrollTo(row);
    this.seeds.select([row], { source: "table" });
  }

  #arrange() {
    const { table, unit, rows, result } = this.seeds;
    const first = ["track", "seed", "doubt", `length_${unit}`, `width_${unit}`, "label", "class", "grade"];
    first.push(unit === "mm" ? "area_mm2" : "area_px", "aspect_ratio", "roundness", "flags");
    const filled = (name) => table[name]?.some((value) => value !== null && value !== "");
    this.columns = [...new Set([...first, ...Object.keys(table)])].filter(filled);
    this.decimals = Object.fromEntries(this.columns.map((name) => [name, decimalsFor(table[name])]));
    const values = table[this.sort.column] ?? table.doubt;
    const empty = (row) => values[row] === null || values[row] === "";
    const compare = (a, b) => (values[a] > values[b]) - (values[a] < values[b]);
    this.order = rows.toSorted((a, b) => empty(a) - empty(b) || this.sort.sign * compare(a, b));
    this.head.replaceChildren(...this.columns.map((name) => this.#heading(name, result.titles[name])));
    this.#render();
  }

  #heading(column, title) {
    const sign = column === this.sort.column ? this.sort.sign : 0;
    const onclick = () => {
      this.sort = { column, sign: -sign || 1 };
      this.#arrange();
    };
    const ariaSort = ["descending", "none", "ascending"][sign + 1];
    return element("th", { ariaSort }, element("button", { onclick }, title));
  }

  #scrollTo(row) {
    const top = this.order.indexOf(row) * ROW_PX;
    const { scrollTop, clientHeight } = this.frame;
    if (top >= 0 && (top < scrollTop || top > scrollTop + clientHeight - 2 * ROW_PX)) {
      this.frame.scrollTop = top - clientHeight / 2 + ROW_PX;
    }
  }

  #render() {
    const { scrollTop, clientHeight } = this.frame;
    const start = Math.max(0, Math.floor(scrollTop / ROW_PX) - SPARE_ROWS);
    const shown = this.order.slice(start, start + Math.ceil(clientHeight / ROW_PX) + 2 * SPARE_ROWS);
    const gap = (rows) => element("tr", { style: `height: ${Math.max(0, rows) * ROW_PX}px` });
    const after = this.order.length - start - shown.length;
    this.body.replaceChildren(gap(start), ...shown.map((row) => this.#row(row)), gap(after));
  }

  #row(row) {
    const { seeds } = this;
    const cells = this.columns.map((name) => {
      const value = seeds.table[name][row];
      const bar = { className: "doubt", title: figure(value), style: `--share: ${100 * value}%` };
      return element("td", {}, name === "doubt" ? element("div", bar) : (value?.toFixed?.(this.decimals[name]) ?? value ?? ""));
    });
    const onclick = (event) => {
      const from = this.order.indexOf([...seeds.selected].at(-1));
      const to = this.order.indexOf(row);
      const range = event.shiftKey && from >= 0;
      const rows = range ? this.order.slice(Math.min(from, to), Math.max(from, to) + 1) : [row];
      seeds.select(rows, { add: event.ctrlKey || event.metaKey, source: range ? "" : "table" });
    };
    const ariaSelected = String(seeds.selected.has(row));
    return element("tr", { ariaSelected, onclick, onmouseenter: () => seeds.hover(row) }, ...cells);
  }
}

/** One number of decimals for a whole column, so that its digits line up. */
function decimalsFor(values) {
  if (!values.some((value) => typeof value === "number" && !Number.isInteger(value))) return 0;
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return largest <= 1 ? 3 : largest < 100 ? 2 : largest < 10000 ? 1 : 0;
}
