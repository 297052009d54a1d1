"""Time the way from the end of a 5 s utterance to its route, with everything loaded, beside stock Whisper.

python scripts/speech/latency.py --maps MAPS --work FOLDER
"""

import argparse
import gc
import statistics
import time
from pathlib import Path

import transformers
from study import open_site
from voices import VOICES, casting, recording

from waysay.errors import Refusal
from waysay.speech import Listener
from waysay.speech.audio import RATE_HZ, read_audio
from waysay.speech.whisper import DEFAULT_MODEL

#: The map with the most names.
MAP = "vancouver"
COMMAND = "Fly to Oyama Sausage, but keep away from the Waterfall Building."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--maps", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--speech-model", default=DEFAULT_MODEL)
    options = parser.parse_args()

    session, start = open_site(options.maps, MAP)
    listener = Listener(session.city, model=options.speech_model)
    listener.load()
    session.plan("go to Net Loft", start=start)
    stock = transformers.pipeline("automatic-speech-recognition", options.speech_model)
    gc.freeze()  # as the console does, so that no collection walks through the libraries
    totals_s = []
    for voice, noise in map(casting, range(len(VOICES))):
        audio = recording(COMMAND, voice, noise, options.work / "audio")
        began = time.process_time()
        try:
            outcome = listener.hear(audio, near=start)
            session.plan(outcome, start=start)
        except Refusal as refusal:
            outcome = str(refusal)
        totals_s.append(time.process_time() - began)
        samples = read_audio(audio)
        print(f"{voice}, {noise}, {len(samples) / RATE_HZ:.1f} s: {totals_s[-1]:.2f} s of CPU. {outcome}")

    began = time.process_time()
    stock(samples, generate_kwargs={"num_beams": 1})
    stock_s, ours_s = time.process_time() - began, statistics.median(totals_s)
    print(f"Median {ours_s:.2f} s. The stock pipeline takes {stock_s / ours_s:.1f} times as long.")


if __name__ == "__main__":
    main()
