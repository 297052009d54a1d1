import pytest

from waysay.nl2ltl.model import SHIPPED


@pytest.fixture(scope="session")
def small_encoder(tmp_path_factory):
    """A one-layer BERT with random weights, which trains in moments."""
    pytest.importorskip("torch")
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    folder = tmp_path_factory.mktemp("encoder")
    config = BertConfig(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64)
    BertModel(config).save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_file=str(SHIPPED / "tokenizer.json")).save_pretrained(folder)
    return str(folder)
