"""Time `translate` on one core, beside flan-t5-base writing a formula of the same length.

Needs the train extra. The peer is not trained for the job: it is only made to write as many tokens.
"""

import statistics
import time
from contextlib import suppress

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import waysay
from waysay.nl2ltl import Parser
from waysay.nl2ltl.reading import interpret

PEER = "google/flan-t5-base"
COMMANDS = [
    "fly to the old post office and then on to the city library, but keep away from the primary school",
    "before you go to the station, stop at the bakery on Mill Lane, and never fly over the football ground",
    "keep patrolling the north gate, the fuel depot and the car park while you stay clear of all hangars",
    "go to the museum at thirty metres then the bank or the pharmacy avoid the hospital and then come back",
    "visit the post office exactly twice and once you have been to the bank stay out of Victoria Park",
]


def cpu_ms(work, repeats):
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(1000 * (time.process_time() - start))
    return statistics.median(times)


def translate(command):
    with suppress(waysay.Refusal):  # A command that is asked about takes time too.
        waysay.translate(command)


def main():
    torch.set_num_threads(1)
    tokenizer, peer = AutoTokenizer.from_pretrained(PEER), AutoModelForSeq2SeqLM.from_pretrained(PEER)
    print("words  waysay ms  flan-t5-base ms  ratio")
    for command in COMMANDS:
        length = len(tokenizer(str(interpret(Parser().hypotheses(command)[0].terms).formula)).input_ids)
        inputs = tokenizer(command, return_tensors="pt") | {
            "min_new_tokens": length,
            "max_new_tokens": length,
        }
        ours = cpu_ms(lambda command=command: translate(command), 30)
        theirs = cpu_ms(lambda inputs=inputs: peer.generate(**inputs), 1)
        print(f"{len(command.split()):5}  {ours:9.1f}  {theirs:15.0f}  {theirs / ours:5.0f}")


if __name__ == "__main__":
    main()
