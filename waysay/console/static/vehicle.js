// The bar that is always in view: the vehicle's state, and Pause, Resume, Return and Land.

import { $, write } from "./dom.js";
import { say, watch } from "./live.js";

/** Land comes down on whatever is below, so it takes a second press, though not that of a double click. */
const LAND_WINDOW_MS = [400, 4000];
let landAskedAt = -Infinity;
let landTimer;

function askToLand(asking) {
  landAskedAt = asking ? performance.now() : -Infinity;
  $("land").classList.toggle("asking", asking);
  $("land").textContent = asking ? "Land here?" : "Land";
  clearTimeout(landTimer);
  if (asking) landTimer = setTimeout(askToLand, LAND_WINDOW_MS[1], false);
}

$("pause").onclick = () => say("stop");
$("resume").onclick = () => say("resume");
$("return").onclick = () => say("return");

$("land").onclick = () => {
  const sinceMs = performance.now() - landAskedAt;
  if (sinceMs < LAND_WINDOW_MS[0]) return;
  const confirmed = sinceMs < LAND_WINDOW_MS[1];
  if (confirmed) say("land");
  askToLand(!confirmed);
};

watch(["vehicle"], ({ vehicle, setup }) => {
  const { armed, battery, link_lost, silent_s } = vehicle;
  $("vehicle").hidden = false;
  write("vehicle-name", vehicle.name);
  write("phase", !armed ? "disarmed" : vehicle.phase === "finished" ? "arrived, holding" : vehicle.phase);
  write("battery", battery === null ? "unknown" : `${Math.round(100 * battery)}%`);
  $("battery").className = battery !== null && battery <= vehicle.reserve ? "bad" : "";
  write("link", silent_s ? `${link_lost ? "lost" : "silent"} ${silent_s} s` : "good");
  $("link").className = silent_s ? "bad" : "good";
  write("height", vehicle.at ? `${vehicle.height_m} m` : "unknown");
  write("speed", vehicle.at ? `${vehicle.speed_mps.toFixed(1)} m/s` : "unknown");
  const trouble = link_lost ? "The link is lost. The vehicle is on its own." : vehicle.trouble;
  $("trouble").hidden = !trouble;
  write("trouble", trouble ?? "");
  $("height-gauge").hidden = $("land").hidden = !setup.flies;
  $("resume").disabled = !vehicle.can_resume;
  $("return").disabled = !vehicle.can_return;
  $("land").disabled = !vehicle.can_land;
});
