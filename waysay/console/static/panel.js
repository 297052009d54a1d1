// Beside the map: the sentence, the readback, the checklist, rules, downloads and the log.

import { $, button, element, toneOf, write } from "./dom.js";
import { complain, send, watch } from "./live.js";

const STANDINGS = { proposed: "Proposed route, not started", started: "Current mission", done: "Last mission" };
const TICKS = { open: "\u00a0", kept: "✓", met: "✓", broken: "✕" };

function sentenceOf(pieces) {
  const classOf = (piece) => (piece.blamed ? "blamed" : "tone" in piece ? toneOf(piece) : "");
  return pieces.map((piece) => (classOf(piece) ? element("mark", classOf(piece), piece.text) : piece.text));
}

function figuresOf({ length_m, duration_s, height_m, laps }) {
  const [minutes, seconds] = [Math.floor(duration_s / 60), duration_s % 60];
  const figures = {
    [laps ? "With one lap" : "Length"]: `${length_m.toLocaleString("en")} m`,
    Time: minutes ? `${minutes} min ${seconds} s` : `${seconds} s`,
    Height: height_m && `${height_m} m`,
    Laps: laps,
  };
  return Object.entries(figures)
    .filter(([, value]) => value)
    .map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value)));
}

function row(text, label, action) {
  // The second click of a double click would land on the next row, which has moved up into this one's place.
  const once = (event) => event.detail < 2 && send(action);
  const remove = Object.assign(button("quiet", once, label), { ariaLabel: `${label}: ${text}` });
  return element("li", "", element("span", "", text), remove);
}

async function download(suffix) {
  const response = await fetch(`route${suffix}${$("level").checked ? "?level" : ""}`);
  if (!response.ok) return complain(await response.text());
  const href = URL.createObjectURL(await response.blob());
  Object.assign(element("a", ""), { href, download: `route${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

watch(["setup"], ({ setup }) => {
  $("map-name").textContent = setup.map;
  $("level-label").hidden = !setup.needs_level.length;
  $("level").onchange = () => {
    const barred = (suffix) => setup.needs_level.includes(suffix) && !$("level").checked;
    const offer = (suffix) => Object.assign(button("", () => download(suffix), suffix), { disabled: barred(suffix) });
    $("formats").replaceChildren(...setup.formats.map(offer));
  };
  $("level").onchange();
});

watch(["scene", "notice", "question", "messages"], ({ scene, notice, question, messages }) => {
  $("welcome").hidden = Boolean(scene || notice || question || messages.length);
});

watch(["notice"], ({ notice }) => {
  $("notice").hidden = !notice;
  $("notice-sentence").replaceChildren(...sentenceOf(notice?.sentence ?? []));
  $("notice-text").textContent = notice?.text ?? "";
  if (notice) $("notice").parentElement.scrollTop = 0;
});

watch(["scene"], ({ scene, vehicle }) => {
  for (const id of ["plan", "downloads", "formula"]) $(id).hidden = !scene;
  if (!scene) return;
  if (!scene.is_search) $("plan").parentElement.scrollTop = 0;
  $("sentence").replaceChildren(...sentenceOf(scene.sentence));
  $("figures").replaceChildren(...figuresOf(scene));
  $("figures").hidden = Boolean(scene.is_search);
  // With a vehicle, the notes are in the briefing that is confirmed.
  $("notes").replaceChildren(...(vehicle ? [] : scene.notes).map((note) => element("li", "", note)));
  $("ltl").textContent = scene.ltl;
});

watch(["scene", "checklist", "standing"], ({ scene, checklist, standing }) => {
  if (!scene || !checklist) return;
  write("standing", scene.is_search ? "Search" : (STANDINGS[standing] ?? "Route"));
  // Once the vehicle has set out, the clauses say the same as the readback, and are ticked.
  const watched = !scene.is_search && (standing === "started" || standing === "done");
  write("readback", watched ? "" : scene.readback);
  const stops = scene.stops.map((stop, index) => {
    const reached = index < checklist.reached ? [element("span", "good", "✓ Reached")] : [];
    return element("li", toneOf(stop), element("span", "badge", index + 1), element("span", "", stop.name), ...reached);
  });
  $("stops").replaceChildren(...stops);
  const clauses = checklist.clauses.map(({ text, state }) => {
    const tick = Object.assign(element("span", "tick", TICKS[state]), { role: "img", ariaLabel: state });
    const soFar = state === "kept" ? [" ", element("span", "good", "Kept so far")] : [];
    return element("li", state, tick, element("span", "", text, ...soFar));
  });
  $("clauses").replaceChildren(...(watched ? clauses : []));
});

watch(["rules"], ({ rules }) => {
  $("rules-section").hidden = !rules.length;
  $("rules").replaceChildren(...rules.map((name) => row(name, "Withdraw", { do: "withdraw", name })));
});

watch(["taught"], ({ taught }) => {
  $("taught-section").hidden = !taught.length;
  $("taught").replaceChildren(...taught.map(({ name }) => row(name, "Forget", { do: "forget", name })));
});

watch(["messages"], ({ messages }) => {
  $("log-section").hidden = !messages.length;
  const line = ({ time, text }) => element("li", "", element("time", "", time), element("span", "", text));
  $("log").replaceChildren(...messages.map(line).reverse());
});
