// Push to talk: hold the button or F2 while speaking, or tap it to begin and again to end.

import { $, write } from "./dom.js";
import { complain, send, state, watch } from "./live.js";
import { record } from "./recorder.js";

const TAP_MS = 400;
const talk = $("talk");
/** From a press until the recording is sent: the promise of a recorder, and when the press was. */
let recording = null;
let hearing = 0;

function showActivity() {
  const { speech, heard, working, question } = state;
  const busy = hearing ? "Working out what was said…" : working && !question ? "Planning…" : "";
  write("activity", busy || (heard ? `Heard: “${heard}”` : speech.text));
}

function showButton(label, pressed) {
  Object.assign(talk, { textContent: label, ariaPressed: pressed });
}

/** What was lost may have been a rule, so the server is told, and withdraws what it has proposed. */
const lose = (text) => send({ do: "lost", text }) || complain(text);

async function hear(audio) {
  hearing++;
  showActivity();
  try {
    // The words, or the reason that there are none, come back on the board.
    await fetch("speech", { method: "POST", body: await audio });
  } catch {
    lose("Nothing could be sent. Hold the button while you speak, and try again.");
  }
  hearing--;
  showActivity();
}

async function press() {
  if (talk.disabled) return;
  if (recording) return finish();
  const mine = { recorder: record(), pressedAt: performance.now() };
  recording = mine;
  showButton("Opening the microphone…", false);
  try {
    await mine.recorder;
    if (recording !== mine) return;
    showButton("Listening…", true);
    // A recording that was cut short could have lost an "avoid", so it is thrown away.
    const tooLong = `That was over ${state.setup.longest_speech_s} s, so it was not used. Give one command at a time.`;
    mine.limit = setTimeout(finish, 1000 * state.setup.longest_speech_s, tooLong);
  } catch (error) {
    finish(`The microphone cannot be used: ${error.message}.`);
  }
}

function release() {
  if (recording && performance.now() - recording.pressedAt > TAP_MS) finish();
}

/** Send the recording, unless there is a `fault` to report instead. */
function finish(fault) {
  if (!recording) return;
  const { recorder, limit } = recording;
  recording = null;
  clearTimeout(limit);
  showButton("Hold to talk", false);
  const audio = recorder.then((stop) => stop());
  // With no limit set, the button was let go before the microphone had opened.
  if (!fault && limit) return hear(audio);
  audio.catch(() => {});
  lose(fault ?? "The microphone had not opened, so nothing was recorded. Say it again.");
}

const isTalkKey = (event) => event.key === "F2" || (event.target === talk && [" ", "Enter"].includes(event.key));

talk.onpointerdown = (event) => {
  talk.setPointerCapture(event.pointerId);
  press();
};
talk.onpointerup = release;
talk.onpointercancel = () => finish("The recording was cut off, so it was not used. Say it again.");
talk.oncontextmenu = (event) => event.preventDefault();
addEventListener("keydown", (event) => isTalkKey(event) && !event.repeat && press());
addEventListener("keyup", (event) => isTalkKey(event) && release());

$("pick-audio").onclick = () => $("audio").click();
$("audio").onchange = async () => {
  if ($("audio").files.length) await hear($("audio").files[0]);
  $("audio").value = "";
};

watch(["speech", "heard", "working", "question"], ({ speech }) => {
  talk.disabled = $("pick-audio").disabled = !speech.ready;
  showActivity();
});
