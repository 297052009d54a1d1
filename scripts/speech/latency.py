"""Time the way from the end of a 5 s utterance to its route, with everything loaded, beside stock Whisper.

python scripts/speech/latency.py --maps MAPS --work FOLDER
"""

import argparse
import statistics
import time
from pathlib import Path

import transformers
from study import open_site
from voices import recording

from waysay.speech import Listener
from waysay.speech.audio import RATE_HZ, read_audio
from waysay.speech.whisper import DEFAULT_MODEL

#: The map with the most names.
MAP = "vancouver"
COMMAND = "Fly to the False Creek Community Centre, but keep away from the Waterfall Building."
RUNS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--maps", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--speech-model", default=DEFAULT_MODEL)
    options = parser.parse_args()

    session, start = open_site(options.maps, MAP)
    audio = recording(COMMAND, "en_US-john-medium", "quiet", options.work / "audio")
    listener = Listener(session.city, model=options.speech_model)
    listener.load()
    session.plan("go to Net Loft", start=start)
    hearing_s, planning_s = [], []
    for _ in range(RUNS):
        began = time.process_time()
        words = listener.hear(audio, near=start)
        hearing_s.append(time.process_time() - began)
        session.plan(words, start=start)
        planning_s.append(time.process_time() - began - hearing_s[-1])

    samples = read_audio(audio)
    stock = transformers.pipeline("automatic-speech-recognition", options.speech_model)
    began = time.process_time()
    stock(samples, generate_kwargs={"language": "en", "num_beams": 1})
    stock_s, ours_s = time.process_time() - began, statistics.median(hearing_s)
    print(f"{len(samples) / RATE_HZ:.1f} s of audio: {words}")
    print(f"CPU time to hear {ours_s:.2f} s, and to plan {planning_s[0]:.2f} s the first time")
    print(f"The transformers pipeline, greedy, takes {stock_s:.2f} s: {stock_s / ours_s:.1f} times as long")


if __name__ == "__main__":
    main()
