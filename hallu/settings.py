"""How a study turns text into numbers. Fixed when the study is created, and stored with it."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

from hallu.errors import HalluError

Pooling = Literal["mean", "cls"]
Precision = Literal["float32", "bfloat16"]

MULTILINGUAL_MODELS: dict[str, Any] = {
    "keyword_model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "entailment_model": "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A study's feature settings. The defaults are the paper's method.

    Models are Hugging Face names or local folders.

    Attributes:
        keyword_model: Sentence embedder for KeyBERT, and for whole responses.
        embedding_model: Encoder of the keyword strings.
        entailment_model: Natural language inference model of the detectors.
        pooling: Mean over all tokens, or the [CLS] token.
        stop_words: "english" (scikit-learn's list), "none", or the words, separated by spaces.
        stemmer: "porter", "none", or a Snowball language such as "german".
        precision: Number format of the keyword and embedding models.
        seed: Seeds splits, folds and samples of pairs.
    """

    keyword_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    embedding_model: str = "google-bert/bert-base-uncased"
    entailment_model: str = "cross-encoder/nli-deberta-v3-xsmall"
    pooling: Pooling = "mean"
    stop_words: str = "english"
    stemmer: str = "porter"
    precision: Precision = "float32"
    seed: int = 0

    @property
    def multilingual(self) -> bool:
        return bool(self.entailment_model == MULTILINGUAL_MODELS["entailment_model"])

    def with_multilingual_models(self) -> Self:
        return replace(self, **MULTILINGUAL_MODELS)

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int) or self.seed < 0:
            raise HalluError(
                f"The settings have the seed {self.seed!r}. Use a whole number from 0."
            )
        for name, choices in (("pooling", get_args(Pooling)), ("precision", get_args(Precision))):
            if (value := getattr(self, name)) not in choices:
                raise HalluError(f"Unknown {name} {value!r}. Use one of: {', '.join(choices)}.")
