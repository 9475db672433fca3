"""Ragas' samples and results, of one turn or several. Before 0.2 they were ordinary tables."""

from hallu.corpus.contexts import passages_of
from hallu.corpus.logs.answers import (
    Answer,
    Fields,
    Format,
    Skipped,
    final_answers,
    first_of,
    one_by_one,
    others_of,
)
from hallu.corpus.logs.messages import decoded, is_chat, messages_in, said
from hallu.corpus.table import as_text

_USED = ("user_input", "response", "multi_responses", "retrieved_contexts", "reference")


def _is_sample(record: Fields) -> bool:
    if "user_input" not in record:
        return False
    has_contexts = "retrieved_contexts" in record or "reference_contexts" in record
    answered = "response" in record and has_contexts
    return answered or "multi_responses" in record or is_chat(record["user_input"])


def _sample(record: Fields) -> list[Answer | Skipped]:
    asked = record.get("user_input")
    if is_chat(asked):
        chat = messages_in(asked, "user")
    else:
        several = decoded(first_of(record, "multi_responses"))
        texts = [record.get("response"), *(several if isinstance(several, list) else ())]
        first, *rest = [text for text in map(as_text, texts) if text] or [""]
        chat = [said("user", as_text(asked)), said("assistant", first)]
        chat[-1].other_choices = [said("assistant", text) for text in rest]
    others = others_of(record, _USED)
    # Reference contexts are what should have been retrieved, so they only stand in for what was.
    retrieved = first_of(record, "retrieved_contexts") or others.pop("reference_contexts", None)
    return final_answers(
        chat,
        record,
        passages=passages_of(retrieved),
        reference=first_of(record, "reference"),
        others=others,
    )


SAMPLES = Format(
    "Ragas samples",
    "The question is 'user_input', and the context is 'retrieved_contexts'.",
    _is_sample,
    one_by_one(_sample),
    keeps_empty=True,
)
