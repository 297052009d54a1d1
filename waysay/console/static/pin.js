// A click on the map: start there, or name the spot or an area that it is the first corner of.

import { $, element } from "./dom.js";
import { send, state, watch } from "./live.js";
import { marker, setMarkers } from "./markers.js";
import { onPick } from "./view.js";

let corners = [];
let outlining = false;

function show() {
  $("pin").hidden = !corners.length;
  $("pin-start").hidden = outlining || !state.can_move_start;
  $("pin-area").hidden = outlining;
  $("pin-hint").textContent = outlining
    ? `Click each corner in turn, then name the area. ${corners.length} so far.`
    : "Teach this spot a name, and commands can use it.";
  $("outline").setAttribute("points", corners.join(" "));
  setMarkers("pin", corners.map((at) => marker(at, "pin", element("span", "dot"))));
}

export function closePin() {
  if ($("pin").contains(document.activeElement)) $("map").focus();
  [corners, outlining] = [[], false];
  $("pin").reset();
  show();
}

onPick((at) => {
  corners = outlining ? [...corners, at] : [at];
  show();
});

watch(["can_move_start"], show);

$("pin-close").onclick = closePin;
$("pin-start").onclick = () => send({ do: "start", at: corners[0] }) && closePin();

$("pin-area").onclick = () => {
  outlining = true;
  show();
  $("map").focus();
};

$("pin").onsubmit = (event) => {
  event.preventDefault();
  if (send({ do: "teach", name: $("pin-name").value, corners })) closePin();
};
