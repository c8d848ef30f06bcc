// One photo's result and the selection, which the picture, the table and the histograms share.

const PALETTE = ["#3ddc97", "#5cb8ff", "#ff7ab8", "#c9a0ff", "#f5ec5b", "#4de1e8", "#ff9466", "#b5e35a"];
const PLAIN = PALETTE[0];
const FIXED = { whole: PLAIN, doubtful: "#ffb020", broken: "#ff7ab8", impurity: "#ff5a4f", unknown: "#ffb020" };

/** Fires "load" for a new result, and "select" and "hover" with the view that caused them. */
export class Seeds extends EventTarget {
  count = 0;
  selected = new Set();
  hovered = -1;

  load(result) {
    const kept = new Set([...this.selected].map((row) => this.place(row).join()));
    const letters = atob(result.outlines);
    const bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
    this.result = result;
    this.table = { ...result.tables.seeds, doubt: result.doubt };
    this.count = result.doubt.length;
    this.points = new Float32Array(bytes.buffer);
    this.stride = this.points.length / this.count;
    this.rows = [...Array(this.count).keys()];
    this.boxes = this.rows.map((row) => bounds(this.outline(row)));
    this.typicalSize = Float32Array.from(result.places, (place) => place[2]).sort()[result.places.length >> 1];
    this.unit = this.table.length_mm?.some((value) => value !== null) ? "mm" : "px";
    this.selected = new Set(this.rows.filter((row) => kept.size && kept.has(this.place(row).join())));
    this.hovered = -1;
    this.#group();
    this.#fire("load");
    this.#fire("select");
  }

  /** x0, y0, x1, y1, ... */
  outline(row) {
    return this.points.subarray(row * this.stride, (row + 1) * this.stride);
  }

  /** How an edit names this seed. */
  place(row) {
    return this.result.places[row] ?? [];
  }

  /** The smallest seed under a point, or -1. */
  at(x, y) {
    const under = this.rows.filter((row) => {
      const [left, top, right, bottom] = this.boxes[row];
      return x >= left && x <= right && y >= top && y <= bottom && holds(this.outline(row), x, y);
    });
    return under.sort((a, b) => this.place(a)[2] - this.place(b)[2])[0] ?? -1;
  }

  /** The seed in which a line runs longest, or -1. */
  crossedBy([[x0, y0], [x1, y1]]) {
    const steps = Array.from({ length: 51 }, (_, i) => this.at(x0 + ((x1 - x0) * i) / 50, y0 + ((y1 - y0) * i) / 50));
    const length = (row) => (row < 0 ? 0 : steps.filter((other) => other === row).length);
    return steps.reduce((longest, row) => (length(row) > length(longest) ? row : longest));
  }

  within(polygon) {
    const flat = polygon.flat();
    return this.rows.filter((row) => holds(flat, ...this.place(row)));
  }

  select(rows, { add = false, source } = {}) {
    const toggle = add && rows.length === 1 && this.selected.has(rows[0]);
    if (toggle) this.selected.delete(rows[0]);
    else this.selected = new Set(add ? [...this.selected, ...rows] : rows);
    this.#fire("select", source);
  }

  hover(row) {
    if (row === this.hovered) return;
    this.hovered = row;
    this.#fire("hover");
  }

  on(type, listener) {
    this.addEventListener(type, (event) => listener(event.detail));
  }

  /** Rows by the colour that they are drawn in: their label, else whether they are doubtful. */
  #group() {
    const { label, flags, doubt } = this.table;
    const groups = new Map();
    for (const row of this.rows) {
      const plain = flags[row].includes("broken") ? "broken" : doubt[row] >= 0.5 ? "doubtful" : "seed";
      const name = label[row] || plain;
      if (!groups.has(name)) groups.set(name, []);
      groups.get(name).push(row);
    }
    const fixed = new Map(Object.entries({ ...FIXED, seed: PLAIN }));
    let next = groups.has("seed") || groups.has("whole") ? 1 : 0;
    this.groups = [...groups.keys()].sort().map((name) => ({
      name,
      rows: groups.get(name),
      colour: fixed.get(name) ?? PALETTE[next++ % PALETTE.length],
    }));
  }

  #fire(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

function bounds(points) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (let i = 0; i < points.length; i++) {
    box[i % 2] = Math.min(box[i % 2], points[i]);
    box[(i % 2) + 2] = Math.max(box[(i % 2) + 2], points[i]);
  }
  return box;
}

function holds(points, x, y) {
  let inside = false;
  for (let i = 0, j = points.length - 2; i < points.length; j = i, i += 2) {
    const [x0, y0, x1, y1] = [points[i], points[i + 1], points[j], points[j + 1]];
    if (y0 > y !== y1 > y && x < x0 + ((x1 - x0) * (y - y0)) / (y1 - y0)) inside = !inside;
  }
  return inside;
}
