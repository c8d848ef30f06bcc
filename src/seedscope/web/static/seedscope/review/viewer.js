// The zoomable photo with its outlines.
//
// While the view moves, the browser only shifts the photo and the last drawing. The outlines are
// drawn again once it rests, so a gesture costs the same with 5,000 seeds as with five.

const REST_MS = 90;
const MAX_ZOOM = 24;
/** Kept free above and below a fitted photo, for the legend and the hint. */
const MARGIN_PX = 42;

export class Viewer {
  view = { zoom: 1, x: 0, y: 0 };
  /** The line that a tool is drawing, in pixels of the photo. */
  stroke = [];
  #drawn = this.view;
  #rest;

  constructor(frame, seeds) {
    Object.assign(this, { frame, seeds });
    [this.photo, this.outlines, this.cursor] = frame.children;
    seeds.on("load", () => (this.size ? this.draw() : this.#start()));
    seeds.on("hover", () => this.drawCursor());
    seeds.on("select", (source) => {
      if (source === "table") this.#reveal([...seeds.selected].at(-1));
      this.draw();
    });
  }

  #start() {
    const [width, height] = (this.size = this.seeds.result.size_px);
    Object.assign(this.photo.style, { width: `${width}px`, height: `${height}px` });
    this.fit();
    new ResizeObserver(() => (this.fitted ? this.fit() : this.draw())).observe(this.frame);
  }

  get #fitZoom() {
    const { clientWidth, clientHeight } = this.frame;
    return Math.min((0.98 * clientWidth) / this.size[0], Math.max(60, clientHeight - 2 * MARGIN_PX) / this.size[1]);
  }

  fit() {
    this.#centre(this.size[0] / 2, this.size[1] / 2, this.#fitZoom);
    this.fitted = true;
    this.draw();
  }

  /** A point of the window, in pixels of the photo. */
  locate({ clientX, clientY }) {
    const { left, top } = this.frame.getBoundingClientRect();
    const { zoom, x, y } = this.view;
    return [(clientX - left - x) / zoom, (clientY - top - y) / zoom];
  }

  pan(dx, dy) {
    this.#move({ ...this.view, x: this.view.x + dx, y: this.view.y + dy });
  }

  zoomAt([px, py], factor) {
    const { zoom: old, x, y } = this.view;
    const zoom = Math.min(MAX_ZOOM, Math.max(this.#fitZoom / 2, old * factor));
    this.#move({ zoom, x: x + px * (old - zoom), y: y + py * (old - zoom) });
  }

  #centre(px, py, zoom) {
    const { clientWidth, clientHeight } = this.frame;
    this.#move({ zoom, x: clientWidth / 2 - px * zoom, y: clientHeight / 2 - py * zoom });
  }

  #reveal(row) {
    if (row === undefined) return;
    const [x, y, size] = this.seeds.place(row);
    this.#centre(x, y, Math.min(MAX_ZOOM, Math.max(this.view.zoom, 45 / size)));
  }

  #move(view) {
    const { zoom, x, y } = (this.view = view);
    const grown = zoom / this.#drawn.zoom;
    const shift = [x - this.#drawn.x * grown, y - this.#drawn.y * grown];
    this.photo.style.transform = `matrix(${[zoom, 0, 0, zoom, x, y]})`;
    this.outlines.style.transform = `matrix(${[grown, 0, 0, grown, ...shift]})`;
    this.fitted = false;
    this.seeds.hover(-1);
    clearTimeout(this.#rest);
    this.#rest = setTimeout(() => this.draw(), REST_MS);
  }

  draw() {
    clearTimeout(this.#rest);
    const { seeds } = this;
    const pen = this.#pen(this.outlines);
    const shown = this.#inView();
    this.#drawn = this.view;
    this.outlines.style.transform = "";
    const bold = shown.few && seeds.typicalSize * this.view.zoom > 12;
    // A dark edge keeps pale colours visible on white paper.
    if (bold) this.#trace(pen, seeds.rows.filter(shown), "#0008", 3.2);
    for (const { rows, colour } of seeds.groups) this.#trace(pen, rows.filter(shown), colour, bold ? 1.7 : 1);
    this.#trace(pen, [...seeds.selected].filter(shown), "#fff", bold ? 2.2 : 1, "#ffc40088");
    for (const mark of seeds.result.marks) this.#mark(pen, mark);
    if (shown.few && seeds.typicalSize * this.view.zoom > 30) {
      for (const row of seeds.rows.filter(shown)) this.#text(pen, seeds.table.seed[row], ...seeds.place(row));
    }
    this.drawCursor();
  }

  drawCursor() {
    const pen = this.#pen(this.cursor);
    if (this.seeds.hovered >= 0) this.#trace(pen, [this.seeds.hovered], "#fff", 2);
    if (this.stroke.length) this.#mark(pen, { points: this.stroke, closed: this.stroke.length > 2 });
  }

  /** A test of rows, with `few` set if a thick line is affordable. */
  #inView() {
    const { zoom, x, y } = this.view;
    const [right, bottom] = [(this.frame.clientWidth - x) / zoom, (this.frame.clientHeight - y) / zoom];
    const shown = (row) => {
      const box = this.seeds.boxes[row];
      return box[2] > -x / zoom && box[3] > -y / zoom && box[0] < right && box[1] < bottom;
    };
    return Object.assign(shown, { few: this.seeds.rows.filter(shown).length < 1000 });
  }

  /** A cleared canvas that takes pixels of the photo. */
  #pen(canvas) {
    canvas.width = this.frame.clientWidth * devicePixelRatio;
    canvas.height = this.frame.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    const { zoom, x, y } = this.view;
    pen.setTransform(...[zoom, 0, 0, zoom, x, y].map((value) => value * devicePixelRatio));
    pen.lineJoin = "round";
    return pen;
  }

  #trace(pen, rows, colour, width, fill) {
    Object.assign(pen, { strokeStyle: colour, fillStyle: fill, lineWidth: width / this.view.zoom });
    for (const row of rows) {
      const points = this.seeds.outline(row);
      const onScreen = this.seeds.place(row)[2] * this.view.zoom;
      const step = onScreen < 12 ? 8 : onScreen < 40 ? 4 : 2;
      pen.beginPath();
      for (let i = 0; i < points.length; i += step) pen.lineTo(points[i], points[i + 1]);
      pen.closePath();
      if (fill) pen.fill();
      pen.stroke();
    }
  }

  #mark(pen, { points, text, closed, minor, doubt }) {
    const pixel = 1 / this.view.zoom;
    pen.beginPath();
    if (points.length === 1) pen.arc(...points[0], 5 * pixel, 0, 2 * Math.PI);
    else for (const point of points) pen.lineTo(...point);
    if (closed) pen.closePath();
    for (const [strokeStyle, width] of minor ? [["#ff9ad5", 1]] : [["#0009", 4], [doubt ? "#ff4040" : "#7fd8ff", 2]]) {
      Object.assign(pen, { strokeStyle, lineWidth: width * pixel }).stroke();
    }
    const [x, y] = closed ? points.reduce((top, point) => (point[1] < top[1] ? point : top)) : points[0];
    if (text) this.#text(pen, text, x, y + (closed ? 14 : -14) * pixel);
  }

  #text(pen, text, x, y) {
    pen.save();
    pen.translate(x, y);
    pen.scale(1 / this.view.zoom, 1 / this.view.zoom);
    Object.assign(pen, { font: "600 11px system-ui", textAlign: "center", textBaseline: "middle" });
    Object.assign(pen, { strokeStyle: "#000a", fillStyle: "#fff", lineWidth: 3 });
    pen.strokeText(text, 0, 0);
    pen.fillText(text, 0, 0);
    pen.restore();
  }
}
