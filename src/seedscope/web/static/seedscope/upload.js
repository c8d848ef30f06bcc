// Send dropped and chosen files one a request, so that a bad file never holds up the rest.

import { refusal } from "./api.js";

const AT_ONCE = 3;
const RETRY_WAITS_S = [1, 3, 8, 20];
const CLUTTER = /(^|\/)(\.[^/]*|thumbs\.db|desktop\.ini)$/i;

const drop = document.getElementById("drop");
const queue = [];
let senders = 0;
let round = [];

function add(files) {
  const sample = document.getElementById("sample").value;
  const items = files.filter(({ name }) => !CLUTTER.test(name)).map((item) => ({ ...item, sample }));
  queue.push(...items);
  round.push(...items);
  while (senders < AT_ONCE && queue.length) sendQueued();
}

async function sendQueued() {
  senders += 1;
  for (let item; (item = queue.shift()); ) {
    showProgress();
    try {
      await sendWithRetries(item);
      document.body.dispatchEvent(new Event("uploaded"));
    } catch (error) {
      const line = document.createElement("li");
      const named = error.message.includes(item.name);
      line.textContent = named ? error.message : `${item.name}: ${error.message}`;
      document.getElementById("refused").append(line);
    }
    Object.assign(item, { sent: item.file.size, done: true });
  }
  senders -= 1;
  if (!senders) {
    round = [];
    document.body.dispatchEvent(new Event("sent"));
  }
  showProgress();
}

/** The server knows a file that it has already, so sending it again is safe. */
async function sendWithRetries(item) {
  const { maxMb } = drop.dataset;
  if (item.file.size > maxMb * 1e6) throw new Error(`over this server's limit of ${maxMb} MB.`);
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
  request.open("POST", drop.dataset.url);
  request.setRequestHeader("X-CSRFToken", document.body.dataset.csrf);
  request.upload.onprogress = (event) => {
    item.sent = event.loaded;
    showProgress();
  };
  return new Promise((resolve, reject) => {
    request.onerror = () => reject(new Error("not sent, as the server cannot be reached."));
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
  addEventListener("beforeunload", (event) => senders && event.preventDefault());
}
