// A histogram of any trait. It shows the selected seeds, and dragging across it selects seeds.

import { element, figure } from "./dom.js";

const BINS = 24;

export class Histogram {
  constructor(frame, seeds, trait) {
    Object.assign(this, { seeds, trait });
    this.choice = element("select", { ariaLabel: "Trait", onchange: () => this.#count() });
    this.bars = element("div", { className: "bars" });
    this.axis = element("figcaption");
    frame.append(this.choice, this.bars, this.axis);
    seeds.on("load", () => this.#offer());
    seeds.on("select", () => this.#show());
    this.bars.onpointerdown = (event) => {
      this.bars.setPointerCapture(event.pointerId);
      this.from = this.#binAt(event);
      this.#brush(event);
    };
    this.bars.onpointermove = (event) => this.bars.hasPointerCapture(event.pointerId) && this.#brush(event);
  }

  #offer() {
    const { table, unit, result } = this.seeds;
    const traits = Object.keys(table).filter((name) => table[name].some(Number.isFinite));
    const chosen = this.unit === unit && this.choice.value;
    this.choice.replaceChildren(...traits.map((name) => new Option(result.titles[name], name)));
    this.choice.value = chosen || `${this.trait}_${unit}`;
    this.unit = unit;
    this.#count();
  }

  #count() {
    const values = this.seeds.table[this.choice.value] ?? [];
    const rows = this.seeds.rows.filter((row) => Number.isFinite(values[row]));
    const low = rows.reduce((least, row) => Math.min(least, values[row]), Infinity);
    const high = rows.reduce((most, row) => Math.max(most, values[row]), -Infinity);
    this.bins = Array.from({ length: BINS }, () => []);
    for (const row of rows) {
      this.bins[Math.min(BINS - 1, Math.floor((BINS * (values[row] - low)) / (high - low || 1)))].push(row);
    }
    const ends = rows.length ? [low, high] : [];
    this.axis.replaceChildren(...ends.map((value) => element("span", {}, figure(value))));
    this.#show();
  }

  #show() {
    const most = Math.max(1, ...this.bins.map((rows) => rows.length));
    const block = (count, of, ...inner) =>
      element("div", { style: `height: ${count ? `max(2px, ${(100 * count) / of}%)` : 0}` }, ...inner);
    const bars = this.bins.map((rows) => {
      const selected = rows.filter((row) => this.seeds.selected.has(row));
      return block(rows.length, most, block(selected.length, rows.length));
    });
    this.bars.replaceChildren(...bars);
  }

  #binAt({ clientX }) {
    const { left, width } = this.bars.getBoundingClientRect();
    return Math.max(0, Math.min(BINS - 1, Math.floor((BINS * (clientX - left)) / width)));
  }

  #brush(event) {
    const to = this.#binAt(event);
    if (event.type === "pointermove" && to === this.to) return;
    this.to = to;
    this.seeds.select(this.bins.slice(Math.min(this.from, to), Math.max(this.from, to) + 1).flat());
  }
}
