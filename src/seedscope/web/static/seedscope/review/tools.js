// Tools and commands. Each only names a gesture: the server works out the edit and the new totals.

import { byId, element } from "./dom.js";

const MAX_LOOP_POINTS = 200;

/** Wire up the toolbar, and give a function that returns the tool in hand. */
export function enableTools(seeds, correct, say) {
  const thinned = (points) => points.filter((_, i) => i % Math.ceil(points.length / MAX_LOOP_POINTS) === 0);
  const pick = (point, event) => {
    const row = seeds.at(...point);
    seeds.select(row < 0 ? [] : [row], { add: adds(event), source: "photo" });
  };
  const tools = {
    select: { click: pick },
    lasso: {
      click: pick,
      draws: "loop",
      drawn: (points, event) => seeds.select(seeds.within(points), { add: adds(event) }),
    },
    add: {
      click: (point) => correct({ action: "add", points: [point] }),
      draws: "line",
      drawn: (points) => correct({ action: "add", points }),
    },
    split: {
      draws: "line",
      drawn(points) {
        // Named, so that a half which somebody else has just made is not cut again.
        const row = seeds.crossedBy(points);
        if (row < 0) say("That line crosses no outline.", true);
        else correct({ action: "split", points, places: [seeds.place(row)] });
      },
    },
    region: {
      draws: "loop",
      drawn(points) {
        if (isLoop(points)) correct({ action: "region", points: thinned(points) });
        else say("Draw right round the part that counts, back to where you began.", true);
      },
    },
    scale: {
      draws: "line",
      async drawn(points) {
        const form = await ask(byId("ask-scale"));
        if (!form) return;
        correct({ action: "scale", points, mm: form.mm.valueAsNumber, whole_batch: form.whole_batch.checked });
      },
    },
    neck: { click: (point) => correct({ action: "neck", points: [point] }) },
    tip: { click: (point) => correct({ action: "tip", points: [point] }) },
  };

  let inHand;
  const buttons = document.querySelectorAll("[data-tool]");
  for (const chosen of buttons) {
    chosen.onclick = () => {
      for (const button of buttons) button.ariaPressed = String(button === chosen);
      inHand = tools[(byId("viewer").dataset.holding = chosen.dataset.tool)];
      say(chosen.dataset.hint);
    };
  }
  buttons[0].click();
  return () => inHand;
}

/** Wire up what can be done to the selected seeds. */
export function enableCommands(seeds, correct) {
  const places = () => [...seeds.selected].map((row) => seeds.place(row));
  seeds.on("select", () => (byId("merge").disabled = seeds.selected.size < 2));
  seeds.on("load", () => (byId("lift").hidden = !seeds.result.marks.some((mark) => mark.text === "region")));
  byId("lift").onclick = () => correct({ action: "region" });
  byId("delete").onclick = () => correct({ action: "delete", places: places() });
  byId("merge").onclick = () => correct({ action: "merge", places: places() });
  byId("label").onclick = async () => {
    const [dialog, chosen] = [byId("ask-label"), places()];
    const offer = (label) => {
      const onclick = () => {
        byId("new-label").value = label;
        dialog.close("ok");
      };
      return element("button", { className: "button", type: "button", onclick }, label);
    };
    byId("known-labels").replaceChildren(...seeds.result.labels.map(offer));
    const form = await ask(dialog);
    if (form) correct({ action: "label", places: chosen, label: form.label.value });
  };
}

/** The dialog's fields, or null if it was dismissed. */
function ask(dialog) {
  const form = dialog.querySelector("form");
  form.reset();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "ok" ? form.elements : null);
  });
}

/** Unlike a swipe, a loop ends well short of its farthest point from the start. */
function isLoop(points) {
  const fromStart = points.map(([x, y]) => Math.hypot(x - points[0][0], y - points[0][1]));
  return fromStart.at(-1) < 0.75 * Math.max(...fromStart);
}

const adds = (event) => event.shiftKey || event.ctrlKey || event.metaKey;
