// The totals, messages, details and list of corrections beside the photo.

import { byId, element, figure } from "./dom.js";

const SIDE_BY_SIDE = 6;

export function showResult({ headline, photo, tables, titles }) {
  const total = ([title, value]) => element("div", {}, element("dt", {}, title), element("dd", {}, figure(value)));
  byId("totals").replaceChildren(...Object.entries(headline).map(total));

  byId("own-scale").hidden = !photo.own_scale;
  const notes = [["warning", photo.message], ["error", photo.summary.alerts]].filter(([, text]) => text);
  byId("messages").replaceChildren(...notes.map(([kind, text]) => element("p", { className: `note ${kind}` }, text)));

  byId("summary").replaceChildren(table(Object.entries(photo.summary).map(([name, value]) => [name, [value]]), titles));

  const others = Object.keys(tables).filter((name) => name !== "seeds");
  const tab = document.querySelector("[aria-controls=others]");
  Object.assign(tab, { hidden: !others.length, textContent: others.map((name) => titles[name]).join(", ") });
  byId("others").replaceChildren(...others.map((name) => table(Object.entries(tables[name]), titles)));
}

/** A few rows stand side by side, which suits a narrow panel. Many stand below one another. */
function table(columns, titles) {
  const filled = columns.filter(([, values]) => values.some((value) => value !== null && value !== ""));
  let lines = filled.map(([name, values]) => [titles[name], ...values]);
  if (lines[0]?.length > SIDE_BY_SIDE + 1) lines = lines[0].map((_, row) => lines.map((cells) => cells[row]));
  const line = (cells) => element("tr", {}, ...cells.map((cell, i) => element(i ? "td" : "th", {}, figure(cell))));
  return element("table", {}, ...lines.map(line));
}

/** `setUndone` is missing for those who may only look. */
export function showCorrections(corrections, setUndone) {
  const lines = corrections.toReversed().map((correction) => {
    const { summary, author, created, undone, undone_by } = correction;
    const when = new Date(created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const who = `${author}, ${when}${undone ? `. Undone by ${undone_by}` : ""}`;
    const text = element("div", {}, element(undone ? "s" : "b", {}, summary), element("small", {}, who));
    const onclick = () => setUndone(correction, !undone);
    const button = element("button", { className: "button", onclick }, undone ? "Redo" : "Undo");
    return element("section", {}, text, setUndone ? button : "");
  });
  const none = element("p", { className: "muted" }, "Nobody has corrected this photo.");
  byId("history").replaceChildren(...(lines.length ? lines : [none]));
}

export function showLegend(seeds) {
  const entry = ({ name, rows, colour }) => {
    const properties = { style: `--colour: ${colour}`, title: "Select these", onclick: () => seeds.select(rows) };
    return element("button", properties, `${name} ${rows.length}`);
  };
  byId("legend").replaceChildren(...seeds.groups.map(entry));
}

export function enableTabs() {
  const tabs = document.querySelectorAll("[role=tab]");
  for (const chosen of tabs) {
    chosen.onclick = () => {
      for (const tab of tabs) {
        tab.ariaSelected = String(tab === chosen);
        byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
      }
    };
  }
}
