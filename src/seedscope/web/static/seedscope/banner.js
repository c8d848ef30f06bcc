// A line across the top of any page: what was just done, or why the page is out of date.

const NOTICE_MS = 8000;

const banner = document.getElementById("banner");
let timer;

function show(text, kind) {
  clearTimeout(timer);
  Object.assign(banner, { textContent: text, className: `note ${kind}`, hidden: !text });
}

export function showNotice(text) {
  show(text, "success");
  timer = setTimeout(() => show(""), NOTICE_MS);
}

/** It stays until `clearProblem`. */
export const showProblem = (text) => show(text, "error");

export function clearProblem() {
  if (banner.classList.contains("error")) show("");
}
