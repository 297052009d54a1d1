"""Whisper, made quick on a CPU.

`generate` would encode 30 s however short the recording, and do so again for each prompt. Here the encoder
takes a window of any length, once, and a second decoding starts from the words of the first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from waysay._extras import require
from waysay._pretrained import model_folder
from waysay.errors import BadInput
from waysay.speech.audio import MOST_SECONDS, RATE_HZ

DEFAULT_MODEL = "openai/whisper-small"
FILES = (
    "config.json",
    "generation_config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "model.safetensors",
)
#: Half of the decoder's 448 positions may be prompt.
_MOST_PROMPT_TOKENS = 220
_SAMPLES_PER_STATE = 320
#: What is added to a favoured word's log-odds.
_FAVOUR = 2.5
#: The same for a name's first token, rising by one with each token after it.
_NAME_FAVOUR, _MOST_FAVOUR = 2.0, 5.0


@dataclass(frozen=True)
class Transcript:
    """Words, and the mean log-probability of their tokens. `ended` is False if the decoder ran on."""

    text: str
    tokens: tuple[int, ...]
    confidence: float
    ended: bool


class Whisper:
    """A Whisper model, by its name on Hugging Face or from a folder, that hears English.

    In a close call it picks one of the `favoured` words.
    """

    def __init__(self, name: str, *, favoured: str = ""):
        self._torch = require("torch", "speech")
        self._extractor, self._tokenizer, self._model = _load(name)
        settings = self._model.generation_config
        language = ["<|en|>", "<|transcribe|>"] if getattr(settings, "is_multilingual", True) else []
        self._opening = self._special("<|startoftranscript|>", *language, "<|notimestamps|>")
        self._previous, self._end = self._special("<|startofprev|>", "<|endoftext|>")
        self._suppressed = [token for token in settings.suppress_tokens or () if token < self._end]
        self._bias = self._torch.zeros(self._end + 1)
        self._bias[self._tokens(favoured)] = _FAVOUR
        require("waysay.speech.quantising", "speech").quantise(self._model)

    def encode(self, samples: np.ndarray, padding_s: float) -> Any:
        """Return the encoder's states for a recording and some silence after it."""
        torch, encoder = self._torch, self._model.model.encoder
        length = min(len(samples) + int(padding_s * RATE_HZ), MOST_SECONDS * RATE_HZ)
        length -= length % _SAMPLES_PER_STATE
        features = self._extractor(samples, sampling_rate=RATE_HZ, max_length=length, return_tensors="pt")
        gelu = torch.nn.functional.gelu
        with torch.inference_mode():
            states = gelu(encoder.conv2(gelu(encoder.conv1(features.input_features)))).permute(0, 2, 1)
            states = states + encoder.embed_positions.weight[: states.shape[1]]
            for layer in encoder.layers:
                states = layer(states, None)
            return encoder.layer_norm(states)

    def decode(
        self, states: Any, prompt: str, most_tokens: int, guess: Sequence[int] = (), names: Sequence[str] = ()
    ) -> Transcript:
        """Decode greedily, leaning towards some names.

        A `guess` only saves time: as much of it as is right is taken in one step.
        """
        fed, cache = [self._previous, *self._tokens(prompt)[-_MOST_PROMPT_TOKENS:], *self._opening], None
        spellings = [self._tokens(name) for name in names]
        tokens: list[int] = []
        scores: list[float] = []
        while len(tokens) < most_tokens and tokens[-1:] != [self._end]:
            rows, cache = self._step(states, [*fed, *guess], len(guess) + 1, cache)
            for taken, logits in enumerate(rows):
                token, score = self._choose(logits, tokens, spellings)
                tokens.append(token)
                scores.append(score)
                if taken < len(guess) and token != guess[taken]:
                    cache.crop(taken - len(guess))
                    break
            fed, guess = tokens[-1:], ()
        words = tuple(token for token in tokens if token != self._end)
        text = " ".join(self._tokenizer.decode(words).split())
        return Transcript(text, words, fmean(scores), ended=tokens[-1] == self._end)

    def _step(self, states: Any, fed: list[int], last: int, cache: Any) -> tuple[Any, Any]:
        """Return the logits of what follows each of the `last` tokens fed, and the decoder's cache."""
        with self._torch.inference_mode():
            output = self._model.model.decoder(
                self._torch.tensor([fed]), encoder_hidden_states=states, cache=cache, use_cache=True
            )
            # Timestamps and the other special tokens all come after the end token.
            logits = self._model.proj_out(output.last_hidden_state[0, -last:])[:, : self._end + 1]
            logits[:, self._suppressed] = -np.inf
        return logits, output[1]

    def _choose(self, logits: Any, before: list[int], spellings: list[list[int]]) -> tuple[int, float]:
        """Return the next token and its log-probability. A name that is begun is likely to go on."""
        # Favour only chooses between words. Against the end token, it would start the command again.
        if logits.argmax() != self._end:
            bias = self._bias.clone()
            for name in spellings:
                for said, token in enumerate(name):
                    if before[len(before) - said :] == name[:said]:
                        bias[token] = max(float(bias[token]), min(_NAME_FAVOUR + said, _MOST_FAVOUR))
            logits = logits + bias
        score, best = logits.log_softmax(-1).max(-1)
        return int(best), float(score)

    def _tokens(self, text: str) -> list[int]:
        """Return a text's tokens. A name on a map cannot spell a special one."""
        tokens = self._tokenizer.encode(f" {text}", add_special_tokens=False).ids
        return [token for token in tokens if token < self._end]

    def _special(self, *names: str) -> list[int]:
        return [self._tokenizer.token_to_id(name) for name in names]


def _load(name: str) -> tuple[Any, Any, Any]:
    from tokenizers import Tokenizer

    transformers = require("transformers", "speech")
    folder = model_folder(name, FILES)
    transformers.logging.disable_progress_bar()  # only now, since it hides a download's too
    try:
        return (
            transformers.WhisperFeatureExtractor.from_pretrained(folder),
            Tokenizer.from_file(str(folder / "tokenizer.json")),
            transformers.WhisperForConditionalGeneration.from_pretrained(
                folder, dtype="float32", use_safetensors=True
            ),
        )
    except Exception as error:  # the config, the tokenizer and the weights each fail in their own way
        raise BadInput(f"{name} is not a Whisper model with safetensors weights, or is damaged.") from error
