"""The training loop: seeded, resumable, and on as many processes as accelerate is given."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch.nn.utils.rnn import pad_sequence

from waysay._files import replacing
from waysay.errors import BadInput
from waysay.trainer import weights
from waysay.trainer.batches import Batches, Row
from waysay.trainer.generator.composer import Draft
from waysay.trainer.generator.phrases import Phrases
from waysay.trainer.network import CopyModel

CHECKPOINT = "checkpoint.safetensors"
CHECKPOINT_VERSION = "2"
_CHECKPOINT_EVERY = 100
# Layers that start from nothing learn this much faster than the pretrained ones.
_NEW_LAYER_FACTOR = 5
# The rate is level until this share of the steps is left, so a run can be lengthened before then.
_DECAY_SHARE = 0.45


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
    report: Callable[[int, float, float], None] = lambda *_: None,
) -> bool:
    """Train into a folder, going on from its checkpoint if it has one. Return whether this process wrote it.

    `report` gets each step's number, and its tagging and translating losses for each command.
    """
    accelerator = Accelerator(cpu=not torch.cuda.is_available())
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot make the folder {folder}: {error.strerror}.") from error
    torch.manual_seed(recipe.seed)
    model, tokenizer = weights.load(recipe.start)
    model.to(accelerator.device).train()
    optimizer = _optimizer(model)
    identity = {**asdict(recipe), "steps": None, "commands": len(drafts)}
    done = _resume(folder / CHECKPOINT, model, optimizer, identity)
    wrapped = accelerator.prepare(model)

    seed = f"{recipe.seed}/{accelerator.process_index}"
    stream = Batches(drafts, phrases, tokenizer, recipe.generated).stream(seed, done)
    for step, batches in zip(range(done, recipe.steps), stream, strict=False):
        torch.manual_seed(recipe.seed * 1_000_003 + step)
        share = min(
            1, (step + 1) / min(100, recipe.steps / 10), (recipe.steps - step) / (_DECAY_SHARE * recipe.steps)
        )
        for group in optimizer.param_groups:
            group["lr"] = recipe.learning_rate * group["factor"] * share
        losses = wrapped(*(_tensors(rows, accelerator.device) for rows in batches))
        accelerator.backward(sum(losses) / 25)
        torch.nn.utils.clip_grad_norm_(model.tagger.parameters(), 5.0)
        torch.nn.utils.clip_grad_norm_([*model.reader.parameters(), *model.decoder.parameters()], 5.0)
        optimizer.step()
        optimizer.zero_grad()
        if accelerator.is_main_process:
            report(step + 1, *(loss.item() / len(rows) for loss, rows in zip(losses, batches, strict=True)))
            if (step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 == recipe.steps:
                _checkpoint(folder / CHECKPOINT, model, optimizer, identity, step + 1)
    if accelerator.is_main_process:
        start = Path(recipe.start).name if Path(recipe.start).exists() else recipe.start
        weights.export(model, tokenizer, folder, {**asdict(recipe), "start": start, "commands": len(drafts)})
    accelerator.end_training()
    return accelerator.is_main_process


def _optimizer(model: CopyModel) -> torch.optim.AdamW:
    groups: dict[int, list[torch.Tensor]] = {1: [], _NEW_LAYER_FACTOR: []}
    for name, weight in model.named_parameters():
        groups[1 if ".encoder." in name and ".marks." not in name else _NEW_LAYER_FACTOR].append(weight)
    settings = [{"params": members, "factor": factor} for factor, members in groups.items()]
    return torch.optim.AdamW(settings, betas=(0.9, 0.98), weight_decay=0.01, fused=True)


def _tensors(rows: Sequence[Row], device: torch.device) -> tuple[torch.Tensor, ...]:
    return tuple(
        pad_sequence([torch.tensor(cell) for cell in column], batch_first=True, padding_value=-1).to(device)
        for column in zip(*rows, strict=True)
    )


def _checkpoint(path: Path, model: CopyModel, optimizer: Any, identity: dict[str, Any], step: int) -> None:
    moments = optimizer.state_dict()["state"]
    tensors = {f"{index}/{name}": value for index, state in moments.items() for name, value in state.items()}
    facts = {"format_version": CHECKPOINT_VERSION, "step": str(step), "recipe": json.dumps(identity)}
    with replacing(path) as draft:
        save_file({**model.state_dict(), **tensors}, draft, facts)


def _resume(path: Path, model: CopyModel, optimizer: Any, identity: dict[str, Any]) -> int:
    """Load a checkpoint, if there is one, and return how many steps it has done."""
    if not path.exists():
        if (path.parent / "model.json").exists():
            raise BadInput(f"{path.parent} already holds a model. Train into a new folder.")
        return 0
    try:
        with safe_open(path, "pt") as file:
            facts = file.metadata()
        tensors = load_file(path)
    except SafetensorError as error:
        raise BadInput(f"The checkpoint {path} is damaged. Remove it to start again.") from error
    if changed := [key for key, value in json.loads(facts["recipe"]).items() if identity.get(key) != value]:
        raise BadInput(
            f"{path.parent} holds a run with other settings ({', '.join(changed)}). Use a new folder."
        )
    weights.restore(model, tensors)
    parameters = [weight for group in optimizer.param_groups for weight in group["params"]]
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for key, value in tensors.items():
        if "/" in key:
            index, name = key.split("/")
            blank = torch.zeros_like(parameters[int(index)])
            moments.setdefault(int(index), {})[name] = weights.lengthened(value, blank)
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    return int(facts["step"])
