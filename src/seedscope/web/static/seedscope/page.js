// Small behaviours that any page asks for with data attributes.

import { UNREACHABLE, refusal } from "./api.js";
import { clearProblem, showNotice, showProblem } from "./banner.js";

document.addEventListener("click", (event) => {
  const { confirm: question, copy } = event.target.closest("button")?.dataset ?? {};
  if (question && !confirm(question)) event.preventDefault();
  if (copy) {
    document.getElementById(copy).select();
    // The clipboard API is missing on a lab's plain HTTP address.
    if (document.execCommand("copy")) event.target.textContent = "Copied";
  }
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(event.target)) menu.open = false;
  }
});

document.addEventListener("change", (event) => {
  if ("submit" in event.target.dataset) event.target.form.submit();
  showRelevantFields();
});

// A part of the page that is redrawn between a press and its release would swallow the click.
let pressed = false;
addEventListener("pointerdown", (event) => (pressed = event.button === 0));
for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, () => setTimeout(() => (pressed = false)));
addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (pressed && detail.requestConfig.verb === "get") detail.shouldSwap = false;
});
addEventListener("htmx:afterSettle", showRelevantFields);
addEventListener("htmx:beforeOnLoad", ({ detail }) => detail.xhr.status < 400 && clearProblem());
addEventListener("htmx:responseError", ({ detail }) => showProblem(refusal(detail.xhr.status, "").message));
addEventListener("htmx:sendError", () => showProblem(UNREACHABLE));
addEventListener("changed", ({ detail }) => detail?.notice && showNotice(detail.notice));

/** A control with data-when="job:mix,grade" is in use only while `job` has one of those values. */
function showRelevantFields() {
  for (const control of document.querySelectorAll("[data-when]")) {
    const [name, values] = control.dataset.when.split(":");
    control.disabled = !values.split(",").includes(control.closest("form").elements[name].value);
    control.closest(".field").hidden = control.disabled;
  }
}
showRelevantFields();
