// The open question: which place is meant, or whether to go.

import { $, button, element } from "./dom.js";
import { send, state, watch } from "./live.js";
import { marker, setMarkers } from "./markers.js";
import { boxOf, fit } from "./view.js";

/** A second tap that was meant for whatever was there before must not arm a vehicle. */
const UNREADY_MS = 500;

const answer = (question, choice) => () => send({ do: "answer", question: question.id, choice });

/** Take a typed number as the answer to "which one?", and tell whether it was one. */
export function answerByNumber(text) {
  const { question } = state;
  const choice = /^\d+$/.test(text) ? text - 1 : -1;
  return question?.kind === "choose" && choice in question.options && answer(question, choice)();
}

function confirming(question) {
  const go = Object.assign(button("primary", answer(question, 0), question.options[0].text), { disabled: true });
  setTimeout(() => (go.disabled = false), UNREADY_MS);
  return [go, button("", answer(question, null), "Cancel")];
}

function choosing(question) {
  const choices = question.options.map(({ text }, index) =>
    button("", answer(question, index), element("span", "badge", index + 1), element("span", "", text)),
  );
  return [...choices, button("", answer(question, null), "None of these")];
}

function markersOf(question) {
  return question.options.flatMap(({ at, text }, index) => {
    const choose = Object.assign(button("badge", answer(question, index), index + 1), { ariaLabel: text, tabIndex: -1 });
    return at ? [marker(at, "choice", choose, element("span", "name", text))] : [];
  });
}

watch(["question"], ({ question }) => {
  if ($("question").contains(document.activeElement) && matchMedia("(hover: hover)").matches) $("command").focus();
  $("question").hidden = !question;
  const markers = question ? markersOf(question) : [];
  setMarkers("choices", markers);
  if (!question) return $("options").replaceChildren();
  $("question").className = question.kind;
  $("question-text").textContent = question.text;
  $("question-details").replaceChildren(...(question.details ?? []).map((line) => element("li", "", line)));
  $("options").replaceChildren(...(question.kind === "confirm" ? confirming(question) : choosing(question)));
  if (markers.length) fit(boxOf(markers.map((one) => one.at)));
});
