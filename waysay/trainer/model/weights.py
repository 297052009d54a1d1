"""Between the torch model and a model folder: export to int8 ONNX, and loading one back to train on."""

import io
import json
import logging
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer, BertConfig, BertModel
from transformers.utils.logging import disable_progress_bar

from waysay._files import write_files
from waysay._pretrained import model_folder
from waysay.errors import BadInput
from waysay.nl2ltl.model import FORMAT_VERSION, GRAPHS, read_description
from waysay.nl2ltl.tokens import MAX_SLOTS
from waysay.trainer.model.network import WIDTH, CopyModel

# The suffix that the quantiser gives to the matrices which it transposes itself.
_TRANSPOSED = "_Transposed"


def is_trained(start: str) -> bool:
    """Tell a model folder from a bare encoder."""
    return (Path(start).expanduser() / "model.json").exists()


def load(start: str) -> tuple[CopyModel, Tokenizer]:
    """Load a model folder, or build a new model on a pretrained BERT encoder, by name or folder."""
    if is_trained(start):
        return _load_trained(Path(start).expanduser())
    folder = model_folder(start)
    disable_progress_bar()  # It would be drawn over the one for training.
    try:
        # Generated commands never repeat, so dropout would only slow training down.
        no_dropout = {"attention_probs_dropout_prob": 0.0, "hidden_dropout_prob": 0.0}
        pretrained = AutoModel.from_pretrained(folder, use_safetensors=True, **no_dropout)
        tokenizer = AutoTokenizer.from_pretrained(folder).backend_tokenizer
    except (OSError, ValueError, TypeError) as error:
        raise BadInput(f"Cannot load the encoder {start}: {str(error).splitlines()[0]}") from error
    if not isinstance(pretrained, BertModel):
        raise BadInput(f"{start} is not a BERT encoder. Try sentence-transformers/all-MiniLM-L12-v2.")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return CopyModel(pretrained), tokenizer


def _load_trained(folder: Path) -> tuple[CopyModel, Tokenizer]:
    description = read_description(folder)
    try:
        with torch.device("meta"):  # Drawing random weights takes longer than reading the real ones.
            blank = BertModel(BertConfig.from_dict(description["encoder"]))
        model = CopyModel(blank.to_empty(device="cpu"))
        with np.load(folder / "words.npz") as table:
            weights = {"words": torch.from_numpy(table["vectors"] * table["scales"])}
        for graph in GRAPHS:
            stored = _stored_weights(folder / f"{graph}.onnx")
            weights |= {f"{graph}.{name}": torch.tensor(array) for name, array in stored.items()}
        restore(model, weights)
        return model, Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # These libraries share no narrower class.
        raise BadInput(f"The model in {folder} is damaged or incomplete: {error}") from error


def _stored_weights(path: Path) -> dict[str, np.ndarray]:
    """Return a graph's weights as torch names and holds them."""
    graph = onnx.load(path, load_external_data=False).graph
    stored = {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}
    for stem in [name.removesuffix("_quantized") for name in stored if name.endswith("_quantized")]:
        # Only matrices that multiply are quantised, and ONNX holds those transposed.
        matrix = stored.pop(f"{stem}_quantized") * stored.pop(f"{stem}_scale")
        stored[stem.removesuffix(_TRANSPOSED)] = matrix.T
    # The exporter stores equal weights once, such as biases that are all still zero.
    copies = [node for node in graph.node if node.op_type == "Identity" and node.input[0] in stored]
    return stored | {node.output[0]: stored[node.input[0]] for node in copies}


def restore(model: CopyModel, weights: Mapping[str, torch.Tensor]) -> None:
    """Put stored weights into a model. Tags and symbols that are newer than they are stay untrained."""
    for name, own in model.state_dict().items():
        own[: len(weights[name])] = weights[name]


def export(model: CopyModel, tokenizer: Tokenizer, folder: Path, training: dict[str, Any]) -> None:
    """Write a model folder. model.json goes last, so that half a folder is never taken for a model."""
    model = model.cpu().eval()
    sentence = {"vectors": model.words[None, 100:107], "marks": torch.tensor([[0, 0, 1, 0, 1, 0, 0]])}
    with torch.no_grad():
        memory, summaries = model.reader(**sentence)
    step = {"memory": memory, "summaries": summaries, "present": torch.ones(1, MAX_SLOTS)}
    step |= {"symbol": torch.tensor([0]), "state": torch.zeros(1, WIDTH), "used": torch.zeros(1, MAX_SLOTS)}
    try:
        files: dict[str, str | bytes] = {
            f"{graph}.onnx": _export_graph(getattr(model, graph), inputs)
            for graph, inputs in zip(GRAPHS, (sentence, sentence, step), strict=True)
        }
    except OSError as error:
        raise BadInput(f"Cannot write in the temporary folder: {error.strerror}.") from error
    words = model.words.numpy()
    scales = np.abs(words).max(axis=1, keepdims=True).clip(min=1e-9) / np.float32(127)
    table = io.BytesIO()
    np.savez(table, vectors=np.round(words / scales).astype(np.int8), scales=scales)
    files |= {"words.npz": table.getvalue(), "tokenizer.json": tokenizer.to_str()}
    description = {
        "format_version": FORMAT_VERSION,
        "training": training,
        "encoder": model.config.to_diff_dict(),
    }
    files["model.json"] = json.dumps(description, indent=1) + "\n"
    write_files({folder / name: content for name, content in files.items()})


def _export_graph(module: torch.nn.Module, inputs: dict[str, torch.Tensor]) -> bytes:
    lengths = {"vectors": {1: "tokens"}, "marks": {1: "tokens"}, "memory": {3: "tokens"}}
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        exact, small = Path(scratch) / "exact.onnx", Path(scratch) / "small.onnx"
        axes = {name: axis for name, axis in lengths.items() if name in inputs}
        torch.onnx.export(
            module,
            (*inputs.values(),),
            exact,
            input_names=[*inputs],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        graph = onnx.load(exact)
        _name_weights(graph.graph, module)
        logging.disable(logging.WARNING)  # The quantiser's advice goes to the root logger.
        try:
            # Seven bits, because processors without VNNI saturate on eight.
            quantize_dynamic(
                graph, small, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
            )
        finally:
            logging.disable(logging.NOTSET)
        return small.read_bytes()


def _name_weights(graph: Any, module: torch.nn.Module) -> None:
    """Name the matrices that the exporter transposed, so that they can be loaded again."""
    by_value = {w.T.numpy().tobytes(): name for name, w in module.state_dict().items() if w.ndim == 2}
    renamed = {}
    for weight in graph.initializer:
        if name := by_value.get(numpy_helper.to_array(weight).tobytes()):
            renamed[weight.name] = name + _TRANSPOSED
            weight.name = name + _TRANSPOSED
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        node.doc_string = ""
