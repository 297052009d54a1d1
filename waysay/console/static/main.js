// The command box, the keys and the theme. Each other part of the page watches the board for itself.

import { draw, loadBasemap } from "./basemap.js";
import { $ } from "./dom.js";
import { connect, say, state } from "./live.js";
import { fitRoute } from "./overlay.js";
import "./panel.js";
import { closePin } from "./pin.js";
import { answerByNumber } from "./question.js";
import "./search.js";
import "./talk.js";
import "./vehicle.js";
import { fit, zoom } from "./view.js";

const SURROUNDINGS_M = 260;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let lastCommand = "";

$("command-form").onsubmit = (event) => {
  event.preventDefault();
  const text = $("command").value.trim();
  if (!text) return;
  if (answerByNumber(text)) $("command").value = "";
  else if (say(text)) [lastCommand, $("command").value] = [text, ""];
};

$("command").onkeydown = (event) => {
  if (event.key === "ArrowUp" && !$("command").value) {
    event.preventDefault();
    $("command").value = state.heard ?? lastCommand;
  }
};

addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    if (state.vehicle) say("stop");
    closePin();
  } else if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    $("command").focus();
  }
});

function showTheme() {
  const theme = localStorage.theme ?? (systemIsDark.matches ? "dark" : "light");
  const other = theme === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  $("theme").textContent = other === "dark" ? "Dark" : "Light";
  $("theme").onclick = () => {
    localStorage.theme = other;
    showTheme();
  };
  draw();
}

systemIsDark.onchange = showTheme;
showTheme();
// The controls come first: in flight they must not wait for a city's map.
connect();

const wholeMap = await loadBasemap();
$("zoom-in").onclick = () => zoom(1.5);
$("zoom-out").onclick = () => zoom(1 / 1.5);
$("zoom-fit").onclick = () => fitRoute() || fit(wholeMap, 0.96);
if (state.question?.kind !== "choose" && !fitRoute()) fit(surroundings(state.vehicle?.at ?? state.start ?? []));

/** The part of the map round a point, or all of it if the point is not on it. */
function surroundings([x, y]) {
  const [left, top, right, bottom] = wholeMap;
  if (!(left < x && x < right && top < y && y < bottom)) return wholeMap;
  const half = Math.min(SURROUNDINGS_M, (right - left) / 2, (bottom - top) / 2);
  return [x - half, y - half, x + half, y + half];
}
