"""A context as passages, however it was given: as a text, a list of passages or a record."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from hallu.corpus.literals import parsed
from hallu.corpus.table import as_text, is_blank

SEPARATOR = "\n\n"

# Where retrievers put a passage's text, or a list of passages, best first.
_TEXT_FIELDS = [
    *("pagecontent", "text", "content", "chunktext", "chunk", "passagetext", "passage", "body"),
    *("snippet", "excerpt", "document", "doc", "context", "contents", "texts", "chunks"),
    *("passages", "documents", "docs", "contexts", "results", "matches", "hits", "sourcenodes"),
    *("nodes", "node", "textresource", "payload", "kwargs", "source"),
]
# What they put beside it. A record with any other field states facts of its own.
_ABOUT_A_PASSAGE = re.compile(
    r".*(?:(?<!pa)(?<!val)ids?|scores?|ur[il]s?|metadatas?|embeddings?|titles?|index|idx|path|template|keys)"
    r"|(?:source|file|page|chunk|document|section|mime|metadata|relevan|retriev|updated|created).*"
    r"|rank|distances?|similarity|vector|type|name|lc|link|href|meta|heading|position|start|end"
    r"|offset|tags|authors?|lang|language|query|count|total|status|relationships|classname|date"
    r"|timestamp|version|tokens|collection|included|category|origin|annotations|isselected|iserror"
)
_HOLDERS = (str, list, tuple, dict)
_MAX_DEPTH = 20


def passages_of(value: Any) -> tuple[str, ...]:
    """The passages of a text, list or record, or of its JSON or Python spelling.

    A retrieved document gives its text, without its id and score. A record that states facts of
    its own stays whole, as one passage of JSON. Blanks and `[]` are no context.

    >>> passages_of('[{"id": 7, "text": "It opened in 1869."}, {"ships": 50}]')
    ('It opened in 1869.', '{"ships": 50}')
    """
    return tuple(filter(None, map(str.strip, _passages(value, _MAX_DEPTH))))


def joined(passages: Iterable[str]) -> str:
    """The one text that is printed for a context."""
    return SEPARATOR.join(passages)


def _passages(given: Any, depth: int) -> Iterator[str]:
    value = parsed(given) if isinstance(given, str) else _plain(given)
    if isinstance(value, str) or value is None:
        yield as_text(value)
    elif depth and isinstance(value, dict) and (field := _text_field(value)):
        yield from _passages(value[field], depth - 1)
    elif depth and isinstance(value, list) and not _holds_figures(value):
        for item in value:
            yield from _passages(item, depth - 1)
    elif isinstance(value, dict) and isinstance(given, str) and given.lstrip("{ \r\n\t")[0] == '"':
        yield as_text(given)
    else:
        yield as_text(value)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, list | dict):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple | set | Iterator):
        return list(value)
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        return value.to_dict("records")
    if hasattr(value, "tolist"):
        return value.tolist()
    # The document objects of LangChain, LlamaIndex and Haystack.
    texts = (getattr(value, name, None) for name in ("page_content", "text", "content"))
    return next((text for text in texts if isinstance(text, str)), value)


def _text_field(record: dict[Any, Any]) -> Any:
    """The key of the text, if everything else only says where the text came from."""
    keys = {_field_name(str(key)): key for key, value in record.items() if value is not None}
    texts = (name for name in _TEXT_FIELDS if isinstance(record.get(keys.get(name)), _HOLDERS))
    field = next(texts, None)
    if field is None or (field == "source" and isinstance(record[keys[field]], str)):
        return None
    about = all(name == field or _ABOUT_A_PASSAGE.fullmatch(name) for name in keys)
    return keys[field] if about else None


@lru_cache(maxsize=1024)
def _field_name(key: str) -> str:
    return re.sub(r"[\W_]", "", key.rpartition(".")[2].casefold())


def _holds_figures(items: list[Any]) -> bool:
    """A row or table of values means nothing once it is taken apart."""
    for item in items:
        for cell in item if isinstance(item, list) else [item]:
            if isinstance(cell, int | float) and not is_blank(cell):
                return True
    return False
