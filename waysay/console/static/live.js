// The page's copy of the server's board. The page decides nothing, so a reload or a second tab is the same.

import { $ } from "./dom.js";

const SILENCE_MS = 3000;
const RETRY_MS = 1000;

export const state = { track: [] };
const watchers = [];
let socket, silence;

/** Call `show` with the state whenever one of the named parts has changed. */
export function watch(names, show) {
  watchers.push({ names, show });
}

/** Nothing is queued while the socket is down: a late "resume" would be a surprise. */
export function send(action) {
  const open = socket?.readyState === WebSocket.OPEN;
  if (open) socket.send(JSON.stringify(action));
  return open;
}

export const say = (text) => send({ do: "say", text, seen: state.question?.id });

/** Show a problem that only this page has. */
export function complain(text) {
  take({ notice: { text, sentence: [] } });
}

export function connect() {
  socket = new WebSocket(new URL("live", location.href).href.replace(/^http/, "ws"));
  socket.onopen = () => (state.track = []);
  socket.onmessage = ({ data }) => {
    $("offline").hidden = true;
    clearTimeout(silence);
    silence = setTimeout(() => ($("offline").hidden = false), SILENCE_MS);
    take(JSON.parse(data));
  };
  socket.onclose = () => {
    $("offline").hidden = false;
    setTimeout(connect, RETRY_MS);
  };
}

function take(news) {
  Object.assign(state, news);
  if (news.more_track) state.track = state.track.concat(news.more_track);
  for (const { names, show } of watchers) {
    if (names.some((name) => name in news)) show(state);
  }
}
