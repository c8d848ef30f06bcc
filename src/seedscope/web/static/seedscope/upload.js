// Send dropped and chosen files one a request, so that a bad file never holds up the rest.

import { UNREACHABLE, call, csrfToken, refusal } from "./api.js";

const AT_ONCE = 3;
const NAMES_A_CALL = 1000;
const RETRY_WAITS_S = [1, 3, 8, 20];
const CLUTTER = /(^|\/)(\.[^/]*|thumbs\.db|desktop\.ini)$/i;

const drop = document.getElementById("drop");
/** Files that wait their turn, files that wait for "Send again", and all since the last pause. */
const [queue, held, round] = [[], [], []];
let senders = 0;
let cancels = 0;

const notify = (type) => document.body.dispatchEvent(new Event(type));

function add(files) {
  const sample = document.getElementById("sample").value;
  start(files.filter(({ name }) => !CLUTTER.test(name)).map((item) => ({ ...item, sample })));
}

/** The server hears of the files first, and so can list any that never arrive. */
async function start(items) {
  const names = items.map(({ file, name, sample }) => ({ name, sample, size: file.size }));
  const cancelsBefore = cancels;
  try {
    while (names.length) await call("POST", `${drop.dataset.url}/expected`, names.splice(0, NAMES_A_CALL));
  } catch (error) {
    return hold(items, error.message);
  }
  notify("changed");
  if (cancels > cancelsBefore) return hold(items, "You cancelled.");
  // The server has just listed the larger ones as refused.
  for (const item of items.filter(({ file }) => file.size <= drop.dataset.maxMb * 1e6)) {
    queue.push(Object.assign(item, { sent: 0, done: false }));
    round.push(item);
  }
  while (senders < AT_ONCE && queue.length) sendQueued();
}

function hold(items, reason) {
  for (const item of items) held.push(item);
  const note = document.getElementById("held");
  note.hidden = !held.length;
  note.firstChild.textContent = `${held.length} ${held.length > 1 ? "files were" : "file was"} not sent. ${reason}`;
}

function sendHeld() {
  document.getElementById("held").hidden = true;
  if (held.length) start(held.splice(0));
}

async function sendQueued() {
  senders += 1;
  for (let item; (item = queue.shift()); ) {
    showProgress();
    try {
      await sendWithRetries(item);
    } catch (error) {
      // The server lists a file that it refuses (422). Any other fault may pass, or hit the rest too.
      if (error.status !== 422) hold([item, ...(error.status === 413 ? [] : queue.splice(0))], error.message);
    }
    Object.assign(item, { sent: item.file.size, done: true });
    notify("uploaded");
  }
  senders -= 1;
  if (!senders) {
    round.length = 0;
    notify("changed");
  }
  showProgress();
}

/** The server knows a file that it has already, so sending it again is safe. */
async function sendWithRetries(item) {
  for (const seconds of RETRY_WAITS_S) {
    try {
      return await send(item);
    } catch (error) {
      if (error.status < 500) throw error;
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
  }
  return send(item);
}

function send(item) {
  const body = new FormData();
  body.append("file", item.file);
  body.append("name", item.name);
  body.append("sample", item.sample);
  // Unlike fetch, this reports how much is sent.
  const request = new XMLHttpRequest();
  request.open("POST", `${drop.dataset.url}/photos`);
  request.setRequestHeader("X-CSRFToken", csrfToken());
  request.upload.onprogress = (event) => {
    item.sent = event.loaded;
    showProgress();
  };
  return new Promise((resolve, reject) => {
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.onload = () =>
      request.status < 300 ? resolve() : reject(refusal(request.status, request.responseText));
    request.send(body);
  });
}

function showProgress() {
  const sending = document.getElementById("sending");
  const [bar, text] = sending.children;
  sending.hidden = !round.length;
  bar.max = round.reduce((sum, item) => sum + item.file.size, 1);
  bar.value = round.reduce((sum, item) => sum + (item.sent ?? 0), 0);
  const done = round.filter((item) => item.done).length;
  text.textContent = `${done} of ${round.length} sent. Keep this page open until all are.`;
}

async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, name: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    // A folder comes a hundred entries at a time.
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return files;
    files.push(...(await Promise.all(entries.map(filesIn))).flat());
  }
}

if (drop) {
  const named = (file) => ({ file, name: file.name });
  drop.addEventListener("change", ({ target }) => {
    if (target.type !== "file") return;
    add([...target.files].map(named));
    target.value = "";
  });
  addEventListener("dragover", (event) => {
    event.preventDefault();
    drop.classList.add("over");
  });
  addEventListener("dragleave", () => drop.classList.remove("over"));
  addEventListener("drop", async (event) => {
    event.preventDefault();
    drop.classList.remove("over");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? filesIn(entry) : [named(item.getAsFile())];
    });
    add((await Promise.all(found)).flat());
  });
  addEventListener("click", ({ target }) => {
    if (target.matches("#held button, #continue")) sendHeld();
    if (target.matches("#cancel")) {
      cancels += 1;
      hold(queue.splice(0), "You cancelled.");
    }
  });
  addEventListener("beforeunload", (event) => (senders || held.length) && event.preventDefault());
}
