"""Object detectors on transformers, of two sorts: those with a list of classes, and those that read text."""

import functools
import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from waysay._extras import require
from waysay._pretrained import model_folder
from waysay.errors import BadInput, Impossible
from waysay.search.vision.kinds import describe

#: The defaults. The first sees smaller things, and the second reads any words.
CLASS_MODEL, TEXT_MODEL = "facebook/detr-resnet-50", "google/owlvit-base-patch32"
_WEIGHTS = "*.safetensors"
#: What each part of a timm ResNet is called in transformers' own.
_RESNET_NAMES: tuple[tuple[str, Any], ...] = (
    (r"\.model\.conv1\.", ".model.embedder.embedder.convolution."),
    (r"\.model\.bn1\.", ".model.embedder.embedder.normalization."),
    (r"\.layer(\d)\.", lambda found: f".encoder.stages.{int(found[1]) - 1}.layers."),
    (r"\.conv(\d)\.", lambda found: f".layer.{int(found[1]) - 1}.convolution."),
    (r"\.bn(\d)\.", lambda found: f".layer.{int(found[1]) - 1}.normalization."),
    (r"\.downsample\.0\.", ".shortcut.convolution."),
    (r"\.downsample\.1\.", ".shortcut.normalization."),
)
_RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}

#: Rows of (left, top, right, bottom) in pixels, and a score for each.
Proposals = tuple[np.ndarray, np.ndarray]


class Model(ABC):
    """A loaded model."""

    #: The share of a picture's width below which it cannot be relied on to see a thing.
    least_share: float

    def __init__(self, name: str, network: Any, processor: Any):
        self.name, self._network, self._processor = name, network, processor

    @property
    @abstractmethod
    def even_score(self) -> float:
        """Roughly the score at which a box is as likely right as wrong."""

    @abstractmethod
    def query(self, phrase: str) -> str:
        """Return what to ask the model for, or refuse a phrase that it cannot see."""

    @abstractmethod
    def propose(self, image: Image.Image, queries: list[str], least_score: float) -> list[Proposals]:
        """Return each query's boxes."""

    def _run(self, **inputs: Any) -> Any:
        with require("torch", "vision").inference_mode():
            return self._network(**self._processor(**inputs, return_tensors="pt"))


class ClassModel(Model):
    """A model with a fixed list of classes, such as DETR."""

    least_share = 1 / 16

    @property
    def even_score(self) -> float:
        # A softmax over the classes is far surer of itself than a sigmoid for each.
        return 0.85 if self._network.config.model_type in ("detr", "yolos") else 0.5

    def query(self, phrase: str) -> str:
        classes = {label.casefold(): label for label in self._network.config.id2label.values()}
        description = describe(phrase)
        for label in description.labels:
            if label in classes:
                return classes[label]
        wider = description.kind.label if description.kind else ""
        instead = f"Ask for “{wider}”, with a colour if you like, or give" if wider in classes else "Give"
        raise Impossible(
            f"The detector {self.name} knows a fixed list of things, and “{phrase}” is not one of them. "
            f"{instead} --detector {TEXT_MODEL}, which reads any words.",
            phrase=phrase,
        )

    def propose(self, image: Image.Image, queries: list[str], least_score: float) -> list[Proposals]:
        (found,) = self._processor.post_process_object_detection(
            self._run(images=image), threshold=least_score, target_sizes=[image.size[::-1]]
        )
        labels = np.array([self._network.config.id2label[number] for number in found["labels"].tolist()], str)
        corners, scores = found["boxes"].numpy(), found["scores"].numpy()
        return [(corners[labels == query], scores[labels == query]) for query in queries]


class TextModel(Model):
    """An open-vocabulary model: OWL-ViT, OWLv2 or Grounding DINO."""

    least_share = 1 / 10

    @property
    def _is_owl(self) -> bool:
        return bool(self._network.config.model_type.startswith("owl"))

    @property
    def even_score(self) -> float:
        return 0.2 if self._is_owl else 0.4

    def query(self, phrase: str) -> str:
        words = " ".join(describe(phrase).words)
        query = f"a photo of a {words}" if self._is_owl else f"{words}."
        most = self._network.config.text_config.max_position_embeddings
        if not words or len(self._processor.tokenizer(query, verbose=False).input_ids) > most:
            raise Impossible(
                f"The detector {self.name} cannot read “{phrase}”. Name the thing in a few words.",
                phrase=phrase,
            )
        return query

    def propose(self, image: Image.Image, queries: list[str], least_score: float) -> list[Proposals]:
        if self._is_owl:
            outputs = self._run(images=image, text=[queries])
            answers = [(outputs.pred_boxes[0], logits) for logits in outputs.logits[0].T]
        else:
            # Its scores are for tokens, and several phrases in one text get mixed up.
            each = [self._run(images=image, text=query) for query in queries]
            answers = [(outputs.pred_boxes[0], outputs.logits[0].amax(-1)) for outputs in each]
        # OWLv2 pads a picture to a square, at the bottom and right, and its boxes are shares of that.
        size = (max(image.size),) * 2 if self._network.config.model_type == "owlv2" else image.size
        proposals = []
        for boxes, logits in answers:
            scores = logits.sigmoid().numpy()
            centres, sides = np.hsplit(boxes.numpy()[scores >= least_score] * np.tile(size, 2), 2)
            proposals.append((np.c_[centres - sides / 2, centres + sides / 2], scores[scores >= least_score]))
        return proposals


@functools.lru_cache(maxsize=2)
def load_model(name: str) -> Model:
    """Load a detector by its name on Hugging Face, or from a folder. No code and no pickle is loaded."""
    require("torch", "vision")
    transformers = require("transformers", "vision")
    folder = model_folder(name)
    transformers.logging.disable_progress_bar()  # only now, since it hides a download's too
    transformers.logging.set_verbosity_error()
    if not any(folder.glob(_WEIGHTS)):
        raise BadInput(f"The detector {name} has no safetensors weights, and no others are loaded.")
    try:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        processor = transformers.AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        reads_text = config.model_type in ("owlvit", "owlv2", "grounding-dino", "mm-grounding-dino")
        network, report = _network(transformers, folder, config, reads_text)
    except Exception as error:  # the config, the processor and the weights each fail in their own way
        reason = str(error).strip().partition("\n")[0][:200]
        raise BadInput(f"{name} is not a detector that can be loaded: {reason}") from error
    if report["missing_keys"]:
        raise BadInput(f"{name} lacks some of a detector's weights, such as {min(report['missing_keys'])}.")
    return (TextModel if reads_text else ClassModel)(name, network, processor)


def _network(transformers: Any, folder: Path, config: Any, reads_text: bool) -> tuple[Any, dict[str, Any]]:
    options = {"config": config, "dtype": "float32", "output_loading_info": True}
    depths = _RESNET_DEPTHS.get(getattr(getattr(config, "backbone_config", None), "backbone", ""))
    if config.model_type == "detr" and depths and not config.dilation:
        # DETR's checkpoints ask for timm's ResNet, which brings torchvision and so pins torch's build.
        # transformers has the same network under other names.
        config.backbone_config = transformers.ResNetConfig(depths=depths, out_indices=[1, 2, 3, 4])
        weights = require("safetensors.torch", "vision").load_file(folder / "model.safetensors")
        for pattern, name in _RESNET_NAMES:
            weights = {re.sub(pattern, name, key): value for key, value in weights.items()}
        return transformers.DetrForObjectDetection.from_pretrained(None, state_dict=weights, **options)
    auto = "AutoModelForZeroShotObjectDetection" if reads_text else "AutoModelForObjectDetection"
    return getattr(transformers, auto).from_pretrained(
        folder, use_safetensors=True, trust_remote_code=False, **options
    )
