"""The training loop: seeded, resumable, and on as many processes as accelerate is given."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch.nn.utils import clip_grad_norm_
from torch.nn.utils.rnn import pad_sequence

from waysay._files import make_folder, replacing
from waysay.errors import BadInput
from waysay.trainer.generator.batches import Batches
from waysay.trainer.generator.composer import Draft
from waysay.trainer.generator.phrases import Phrases
from waysay.trainer.model import weights
from waysay.trainer.model.network import CopyModel

CHECKPOINT = "checkpoint.safetensors"
CHECKPOINT_VERSION = 3
_CHECKPOINT_EVERY = 100
# Layers that start from nothing learn this much faster than the pretrained ones.
_NEW_LAYER_FACTOR = 5
# The rate is level until this share of the steps is left, so a run can be lengthened before then.
_DECAY_SHARE = 0.45

#: Rows of the model's inputs, each with what it should answer.
Rows = Sequence[tuple[Any, ...]]
#: Takes the tokenizer, a seed and the first step, and yields each step's rows to tag and to translate.
Stream = Callable[[Tokenizer, str, int], Iterator[tuple[Rows, Rows]]]
#: Takes each step's number, and its tagging and translating losses for each command.
Report = Callable[[int, float, float], None]


@dataclass(frozen=True)
class Recipe:
    """What decides a model, besides its data. `start` is a model folder or a pretrained encoder."""

    start: str
    steps: int
    seed: int
    generated: float
    learning_rate: float


def train(
    recipe: Recipe,
    drafts: Sequence[Draft],
    phrases: Phrases,
    folder: Path,
    report: Report = lambda *_: None,
) -> bool:
    """Train on commands with their formulas, as `fit` does. Return whether this process wrote the model."""

    def stream(tokenizer: Tokenizer, seed: str, first_step: int) -> Iterator[tuple[Rows, Rows]]:
        return Batches(drafts, phrases, tokenizer, recipe.generated).stream(seed, first_step)

    data = {"commands": len(drafts), "corpus": digest(drafts)}
    return fit(recipe, stream, data, folder, report) is not None


def digest(data: object) -> str:
    """Return a short hash of what a run learns from, so that it is never resumed on something else."""
    return hashlib.sha256(repr(data).encode()).hexdigest()[:16]


def fit(
    recipe: Recipe, stream: Stream, data: dict[str, Any], folder: Path, report: Report
) -> tuple[CopyModel, Tokenizer] | None:
    """Train into a folder, going on from its checkpoint if it has one. `data` says what the stream holds.

    Only the process that wrote the model returns it.
    """
    # The one buffer is the frozen word vectors, which would otherwise be sent to every process at each step.
    sharing = DistributedDataParallelKwargs(broadcast_buffers=False)
    accelerator = Accelerator(cpu=not torch.cuda.is_available(), kwargs_handlers=[sharing])
    make_folder(folder)
    torch.manual_seed(recipe.seed)
    model, tokenizer = weights.load(recipe.start)
    model.to(accelerator.device).train()
    optimizer = _optimizer(model)
    identity = {**asdict(recipe), "steps": None, **data}
    done = _resume(folder / CHECKPOINT, model, optimizer, identity)
    if done > recipe.steps:
        raise BadInput(f"{folder} holds a run that is {done} steps in. Give more --steps, or a new folder.")
    wrapped = accelerator.prepare(model)
    halves = [[*model.tagger.parameters()], [*model.reader.parameters(), *model.decoder.parameters()]]

    remaining = stream(tokenizer, f"{recipe.seed}/{accelerator.process_index}", done)
    for step, batches in zip(range(done, recipe.steps), remaining, strict=False):
        share = min(
            1, (step + 1) / min(100, recipe.steps / 10), (recipe.steps - step) / (_DECAY_SHARE * recipe.steps)
        )
        for group in optimizer.param_groups:
            group["lr"] = recipe.learning_rate * group["factor"] * share
        losses = wrapped(*(tensors_of(rows, accelerator.device) for rows in batches))
        accelerator.backward(sum(losses) / 25)
        if not all(clip_grad_norm_(half, 5.0).isfinite() for half in halves):
            raise BadInput(f"Training diverged at step {step + 1}. Try a lower --learning-rate.")
        optimizer.step()
        optimizer.zero_grad()
        if accelerator.is_main_process:
            report(step + 1, *(loss.item() / len(rows) for loss, rows in zip(losses, batches, strict=True)))
            if (step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 == recipe.steps:
                _checkpoint(folder / CHECKPOINT, model, optimizer, identity, step + 1)
    if accelerator.is_main_process:
        start = Path(recipe.start).name if Path(recipe.start).exists() else recipe.start
        weights.export(model, tokenizer, folder, {**asdict(recipe), "start": start, **data})
    accelerator.end_training()
    return (model, tokenizer) if accelerator.is_main_process else None


def _optimizer(model: CopyModel) -> torch.optim.AdamW:
    groups: dict[int, list[torch.Tensor]] = {1: [], _NEW_LAYER_FACTOR: []}
    for name, weight in model.named_parameters():
        groups[1 if ".encoder." in name and ".marks." not in name else _NEW_LAYER_FACTOR].append(weight)
    settings = [{"params": members, "factor": factor} for factor, members in groups.items()]
    return torch.optim.AdamW(settings, betas=(0.9, 0.98), weight_decay=0.01, fused=True)


def tensors_of(rows: Rows, device: torch.device | str) -> tuple[torch.Tensor, ...]:
    """Return each column of some rows, padded with -1."""
    return tuple(
        pad_sequence([torch.tensor(cell) for cell in column], batch_first=True, padding_value=-1).to(device)
        for column in zip(*rows, strict=True)
    )


def _checkpoint(path: Path, model: CopyModel, optimizer: Any, identity: dict[str, Any], step: int) -> None:
    moments = optimizer.state_dict()["state"]
    tensors = {f"{index}/{name}": value for index, state in moments.items() for name, value in state.items()}
    facts = {"format_version": str(CHECKPOINT_VERSION), "step": str(step), "recipe": json.dumps(identity)}
    with replacing(path) as draft:
        try:
            save_file({**model.state_dict(), **tensors}, draft, facts)
        except SafetensorError as error:
            raise OSError(str(error)) from error


def _resume(path: Path, model: CopyModel, optimizer: Any, identity: dict[str, Any]) -> int:
    """Load a checkpoint, if there is one, and return how many steps it has done."""
    if not path.exists():
        if (path.parent / "model.json").exists():
            raise BadInput(f"{path.parent} already holds a model. Train into a new folder.")
        return 0
    try:
        with safe_open(path, "pt") as file:
            facts = file.metadata()
        if int(facts["format_version"]) > CHECKPOINT_VERSION:
            raise BadInput(f"{path} has format {facts['format_version']}, which needs a newer Waysay.")
        done, recipe, tensors = int(facts["step"]), json.loads(facts["recipe"]), load_file(path)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise BadInput(f"The checkpoint {path} is damaged. Remove it to start again.") from error
    if changed := [key for key, value in recipe.items() if identity.get(key) != value]:
        raise BadInput(
            f"{path.parent} holds a run with other settings ({', '.join(changed)}). Use a new folder."
        )
    weights.restore(model, tensors)
    parameters = [weight for group in optimizer.param_groups for weight in group["params"]]
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for key, value in tensors.items():
        if "/" in key:
            index, name = key.split("/")
            if value.ndim:  # Tags and symbols that are newer than the checkpoint have no moments yet.
                value = torch.cat([value, value.new_zeros(parameters[int(index)][len(value) :].shape)])
            moments.setdefault(int(index), {})[name] = value
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    return done
