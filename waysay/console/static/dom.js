// Making elements. Every string becomes a text node, so a name from a map is never read as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function button(className, onClick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick: onClick });
}

export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Set an element's text only if it differs, so that a screen reader does not repeat it. */
export function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export const AVOID_TONES = 3;
const VISIT_TONES = 5;

/** The class that gives a phrase the same colour in the sentence, the list of stops and the map. */
export const toneOf = ({ tone, avoid }) => (avoid ? `avoid-${tone % AVOID_TONES}` : `visit-${tone % VISIT_TONES}`);
