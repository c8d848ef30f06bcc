// The totals, messages, details and list of corrections beside the photo.

import { byId, element, figure } from "./dom.js";

export function showResult({ headline, photo, tables, titles }) {
  const total = ([title, value]) => element("div", {}, element("dt", {}, title), element("dd", {}, figure(value)));
  byId("totals").replaceChildren(...Object.entries(headline).map(total));

  const notes = [["warning", photo.message], ["error", photo.summary.alerts]].filter(([, text]) => text);
  byId("messages").replaceChildren(...notes.map(([kind, text]) => element("p", { className: `note ${kind}` }, text)));

  const line = (name, values) =>
    element("tr", {}, element("th", {}, titles[name]), ...values.map((value) => element("td", {}, figure(value))));
  const table = (columns) => {
    const filled = columns.filter(([, values]) => values.some((value) => value !== null && value !== ""));
    return element("table", {}, ...filled.map((column) => line(...column)));
  };
  const others = Object.entries(tables).filter(([name]) => name !== "seeds");
  byId("summary").replaceChildren(
    table(Object.entries(photo.summary).map(([name, value]) => [name, [value]])),
    ...others.flatMap(([name, columns]) => [element("h2", {}, titles[name]), table(Object.entries(columns))]),
  );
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
