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
    if (!menu.contains(event.target) || event.target.matches("[hx-post] button")) menu.open = false;
  }
});

document.addEventListener("change", (event) => {
  if ("submit" in event.target.dataset) event.target.form.submit();
  showRelevantFields();
});

// A part of the page that is redrawn between a press and its release would swallow the click.
let pressed = false;
let listScroll;
addEventListener("pointerdown", (event) => (pressed = event.button === 0));
for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, () => setTimeout(() => (pressed = false)));
addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (pressed && detail.requestConfig.verb === "get") detail.shouldSwap = false;
  listScroll = document.querySelector("#uploads ul")?.scrollTop;
});
addEventListener("htmx:afterSwap", () => document.querySelector("#uploads ul")?.scrollTo(0, listScroll));
addEventListener("htmx:afterSettle", showRelevantFields);
// A browser sends no form with an invalid field, and says why only if that field is in view.
addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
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
