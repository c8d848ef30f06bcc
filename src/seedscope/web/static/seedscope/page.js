// Small behaviours that any page asks for with data attributes.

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

/** A control with data-when="job:mix,grade" is in use only while `job` has one of those values. */
function showRelevantFields() {
  for (const control of document.querySelectorAll("[data-when]")) {
    const [name, values] = control.dataset.when.split(":");
    control.disabled = !values.split(",").includes(control.closest("form").elements[name].value);
    control.closest(".field").hidden = control.disabled;
  }
}
showRelevantFields();
