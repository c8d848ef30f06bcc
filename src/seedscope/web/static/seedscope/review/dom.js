/** An element with properties and children. Strings become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const byId = (id) => document.getElementById(id);

export function figure(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? "");
  const size = Math.abs(value);
  return size < 0.1 && size > 1e-3 ? value.toPrecision(3) : value.toFixed(size < 100 ? 2 : size < 1000 ? 1 : 0);
}
