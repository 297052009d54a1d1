// The microphone, as WAV files.

const RATE_HZ = 16000;
/** Opening a microphone can take long enough to lose a first word, so it stays open between commands. */
const KEPT_OPEN_MS = 60_000;
/** A browser's own processing is for calls: its gain control clips the first words. */
const UNPROCESSED = { autoGainControl: false, echoCancellation: false, noiseSuppression: false };
let stream, closing;

/** Begin to record. The function that is returned ends the recording, and promises its file. */
export async function record() {
  clearTimeout(closing);
  if (!stream?.active) stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
  const recorder = new MediaRecorder(stream);
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.start();
  return async () => {
    if (recorder.state !== "recording") throw new Error("The microphone stopped before the command did.");
    recorder.stop();
    closing = setTimeout(() => stream.getTracks().forEach((track) => track.stop()), KEPT_OPEN_MS);
    const encoded = await (await recorded).arrayBuffer();
    const audio = await new OfflineAudioContext(1, 1, RATE_HZ).decodeAudioData(encoded);
    return wavOf(audio.getChannelData(0));
  };
}

function wavOf(samples) {
  const words = (...values) => new Uint32Array(values);
  const [ieeeFloat, channels, bytesPerSample] = [3, 1, samples.BYTES_PER_ELEMENT];
  return new Blob([
    ...["RIFF", words(36 + samples.byteLength), "WAVE"],
    ...["fmt ", words(16), new Uint16Array([ieeeFloat, channels]), words(RATE_HZ, RATE_HZ * bytesPerSample)],
    new Uint16Array([bytesPerSample, 8 * bytesPerSample]),
    ...["data", words(samples.byteLength), samples],
  ]);
}
