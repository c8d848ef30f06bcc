// The review page: load the result, join the views to it, and send corrections in their order.

import { call } from "../api.js";
import { clearProblem, showProblem } from "../banner.js";
import { byId } from "./dom.js";
import { listen } from "./gestures.js";
import { Histogram } from "./histogram.js";
import { enableTabs, showCorrections, showLegend, showResult } from "./panel.js";
import { Seeds } from "./seeds.js";
import { SeedTable } from "./table.js";
import { enableCommands, enableTools } from "./tools.js";
import { Viewer } from "./viewer.js";

const OTHERS_EDITS_MS = 4000;
const TYPING_PAUSE_MS = 600;

const page = byId("review");
const { url, user } = page.dataset;
const editable = "editable" in page.dataset;
const seeds = new Seeds();
const table = new SeedTable(byId("table"), seeds);
const about = [byId("sample"), byId("notes")];
const redoable = [];
let requests = Promise.resolve();
let pending = 0;

function say(text, failed = false) {
  const line = byId("hint");
  line.textContent = text;
  line.classList.toggle("failed", failed);
}

/** Run a request after those before it, and show why if it is refused. */
function inTurn(request) {
  page.ariaBusy = String(++pending > 0);
  requests = requests
    .then(request)
    .catch((error) => say(error.message, true))
    .finally(() => (page.ariaBusy = String(--pending > 0)));
  return requests;
}

function show(result) {
  if (result.photo.state === "done") seeds.load(result);
  else location.reload(); // The batch's scale has changed, and the photo waits for its new result.
}

function correct(gesture) {
  say("Saving…");
  return inTurn(async () => {
    show(await call("POST", `${url}/corrections`, gesture));
    redoable.length = 0;
    showUndo();
    say(`${myLast().summary}. Saved.`);
  });
}

async function setUndone(correction, undone) {
  show(await call("PATCH", `${url}/corrections/${correction.id}`, { undone }));
  if (undone) redoable.push(correction);
  showUndo();
  say(`${undone ? "Undone" : "Redone"}: ${correction.summary}.`);
}

const myLast = () => seeds.result.corrections.findLast((each) => each.author === user && !each.undone);

function showUndo() {
  byId("undo").disabled = !myLast();
  byId("redo").disabled = !redoable.length;
}

function enablePhoto() {
  const viewer = new Viewer(byId("viewer"), seeds);
  const tool = enableTools(seeds, correct, say);
  seeds.addEventListener("load", () => listen(viewer, tool), { once: true });
  seeds.on("load", () => showLegend(seeds));
  seeds.on("select", () => {
    byId("selection").hidden = !seeds.selected.size;
    byId("selection").firstElementChild.textContent = `${seeds.selected.size} selected`;
  });
  byId("help").onclick = () => byId("keys").showModal();
  byId("fit").onclick = () => viewer.fit();
  byId("outlines").onclick = ({ currentTarget }) => {
    viewer.outlines.hidden = !viewer.outlines.hidden;
    currentTarget.ariaPressed = String(viewer.outlines.hidden);
  };
}

function enableEditing() {
  enableCommands(seeds, correct);
  seeds.on("load", showUndo);
  byId("undo").onclick = () => inTurn(() => myLast() && setUndone(myLast(), true));
  byId("redo").onclick = () => inTurn(() => redoable.length && setUndone(redoable.pop(), false));
}

function enableVideo(video) {
  seeds.on("select", (source) => {
    const time = seeds.table.counted_s?.[[...seeds.selected].at(-1)];
    if (source === "table" && Number.isFinite(time)) video.currentTime = time;
  });
}

function onKey(event) {
  if (event.target.closest("input, textarea, select, dialog, video") || event.altKey) return;
  const key = event.key.toLowerCase().replace("backspace", "delete");
  const withControl = {
    z: () => byId(event.shiftKey ? "redo" : "undo")?.click(),
    y: () => byId("redo")?.click(),
    a: () => seeds.select(seeds.rows),
  };
  const plain = { arrowdown: () => table.step(1), arrowup: () => table.step(-1), escape: () => seeds.select([]) };
  const button = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  const press = button?.offsetParent && (() => button.click());
  const action = event.ctrlKey || event.metaKey ? withControl[key] : (plain[key] ?? press);
  if (!action) return;
  event.preventDefault();
  action();
}

/** A field's `defaultValue` is the saved text that its value was typed over. */
const isUnsaved = (field) => field.value !== field.defaultValue;

function showAbout(photo) {
  for (const field of about.filter((each) => !isUnsaved(each) && each.value !== photo[each.name])) {
    field.value = photo[field.name];
    field.defaultValue = field.value;
  }
}

async function saveField(field) {
  if (!isUnsaved(field)) return;
  const { name, value } = field;
  const earlier = name === "notes" ? { earlier_notes: field.defaultValue } : {};
  const photo = await call("PATCH", url, { [name]: value, ...earlier }, { keepalive: true });
  field.defaultValue = value;
  showAbout(photo);
  say("Saved.");
}

async function lookForOthersEdits() {
  if (document.hidden || pending || !seeds.result) return;
  try {
    const photo = await call("GET", url);
    clearProblem();
    if (isUnsaved(byId("notes"))) await inTurn(() => saveField(byId("notes")));
    if (photo.state !== "done") location.reload();
    else if (photo.revision > seeds.result.photo.revision) inTurn(load);
  } catch (error) {
    showProblem(error.message);
  }
}

const load = async () => show(await call("GET", `${url}/result?outlines=true`));

const [first, second] = document.querySelectorAll(".histograms figure");
new Histogram(first, seeds, "length");
new Histogram(second, seeds, "width");
enableTabs();
if (byId("viewer")) enablePhoto();
else enableVideo(document.querySelector("video"));
if (editable) enableEditing();
seeds.on("load", () => {
  showResult(seeds.result);
  showAbout(seeds.result.photo);
  showCorrections(seeds.result.corrections, editable && ((...change) => inTurn(() => setUndone(...change))));
});
byId("about").onsubmit = (event) => event.preventDefault();
byId("about").onchange = ({ target }) => inTurn(() => saveField(target));
let typing;
byId("notes").oninput = ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => inTurn(() => saveField(target)), TYPING_PAUSE_MS);
};
// A phone closes or drops a hidden page without asking.
document.addEventListener("visibilitychange", () => about.forEach((field) => inTurn(() => saveField(field))));
addEventListener("beforeunload", (event) => {
  if ((pending && seeds.result) || about.some(isUnsaved)) event.preventDefault();
});
setInterval(lookForOthersEdits, OTHERS_EDITS_MS);
await inTurn(load);
addEventListener("keydown", onKey);
