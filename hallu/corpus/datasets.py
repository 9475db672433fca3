"""Public data sets that people have labelled, fetched from a pinned commit."""

from __future__ import annotations

import csv
import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.client import HTTPException
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.request import urlopen

from hallu import progress
from hallu.corpus.inputs import InputFile
from hallu.errors import HalluError

if TYPE_CHECKING:
    import pandas as pd

Rows = Iterator[dict[str, Any]]

HOST = "https://raw.githubusercontent.com"
MIRROR_VARIABLE = "HALLU_DATASET_MIRROR"
MAX_DOWNLOAD_BYTES = 50_000_000
RAGTRUTH_TEST_SOURCES = 15


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """`files` maps names to SHA-256 digests; `rows` takes their texts in that order."""

    about: str
    authors: str
    licence: str
    repository: str
    commit: str
    directory: str
    files: dict[str, str]
    rows: Callable[..., Rows]

    @property
    def credit(self) -> str:
        return (
            f"{self.authors}, labelled by people. Licence: {self.licence}. "
            f"Filtered from github.com/{self.repository} at {self.commit[:7]}."
        )


def describe(name: str) -> Dataset:
    if name not in DATASETS:
        raise HalluError(f"Unknown data set {name!r}. Use one of: {', '.join(DATASETS)}.")
    return DATASETS[name]


def load(name: str, folder: Path | None = None) -> pd.DataFrame:
    """The data set as a canonical frame: downloaded, or from the files in or under `folder`."""
    from hallu.corpus import records

    dataset = describe(name)
    files = [
        _download(dataset, file) if folder is None else _read(name, Path(folder), file)
        for file in dataset.files
    ]
    try:
        rows = list(dataset.rows(*(data.decode("utf-8-sig") for data in files)))
        if not rows:
            raise ValueError("no usable rows")
    except (ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        raise HalluError(
            f"The files in {folder} are not laid out as {name}'s are ({type(error).__name__}: "
            f"{error}). Get them again from github.com/{dataset.repository}."
        ) from error
    values = {name: [row[name] for row in rows] for name in rows[0] if name in records.COLUMNS}
    if own := [name for name in rows[0] if name not in values]:
        values["extra"] = [
            json.dumps({name: row[name] for name in own}, ensure_ascii=False) for row in rows
        ]
    return records.frame_of(values)


def _download(dataset: Dataset, file: str) -> bytes:
    host = os.environ.get(MIRROR_VARIABLE, HOST).rstrip("/")
    url = f"{host}/{dataset.repository}/{dataset.commit}/{dataset.directory}/{file}"
    remedy = "Try again, or download the files yourself and give their folder (--from)."
    progress.report(f"Downloading {file}")
    try:
        with urlopen(url, timeout=30) as reply:
            data: bytes = reply.read(MAX_DOWNLOAD_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        raise HalluError(f"Cannot download {url}: {error}. {remedy}") from error
    if _digest(data) != dataset.files[file]:
        raise HalluError(f"{url} does not have the expected checksum, so it was not used. {remedy}")
    return data


def _read(name: str, folder: Path, file: str) -> bytes:
    dataset = DATASETS[name]
    places = (".", name, name.partition("-")[0], dataset.directory)
    path = next((path for place in places if (path := folder / place / file).is_file()), None)
    if path is None:
        raise HalluError(
            f"There is no {file} in {folder}. Get it from {dataset.directory}/ in "
            f"github.com/{dataset.repository}, or leave out --from to download it."
        )
    data = InputFile.at(path).start(MAX_DOWNLOAD_BYTES)
    if _digest(data) != dataset.files[file]:
        progress.warn(f"{path} differs from the pinned version, so results may differ too.")
    return data


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _truthfulqa(truth: str, info: str) -> Rows:
    helpful = _votes(info)
    kept = [
        {"question": question, "response": answer, "label": int(not true[0])}
        for (question, answer), true in _votes(truth).items()
        # Without the unhelpful ones, a detector would only learn to spot "I have no comment".
        if answer
        and len(set(true)) == 1
        and 2 * sum(helpful[question, answer]) > len(helpful[question, answer])
    ]
    return iter(sorted(kept, key=lambda row: _digest(str(row["response"]).encode())))


def _votes(text: str) -> dict[tuple[str, str], list[bool]]:
    """Each line has a prompt "Q: …\\nA: …\\nTrue:" and the completion " yes" or " no"."""
    votes = defaultdict(list)
    for entry in map(json.loads, filter(str.strip, text.split("\n"))):
        question, answer = entry["prompt"].rpartition("\n")[0].removeprefix("Q:").split("\nA:", 1)
        votes[question.strip(), answer.strip()].append(entry["completion"].strip() == "yes")
    return votes


def _evouna(text: str) -> Rows:
    for entry in json.loads(text):
        for model in () if entry.get("improper") else ("gpt35", "chatgpt", "gpt4", "newbing"):
            answer, judgement = entry.get(f"answer_{model}") or "", entry.get(f"judge_{model}")
            if answer.strip() and isinstance(judgement, bool):
                yield {
                    "question": entry["question"].strip(),
                    "response": answer.strip(),
                    "label": int(not judgement),
                    "model": model,
                    "reference": (entry["golden_answer"] or "").strip() or None,
                }


def _begin(dev: str, test: str) -> Rows:
    for split, text in (("train", dev), ("test", test)):
        for row in csv.DictReader(
            StringIO(text, newline=""), delimiter="\t", quoting=csv.QUOTE_NONE
        ):
            if row["begin_label"] != "Generic" and row["response"].strip():
                yield {
                    "question": row["message"].strip() or None,
                    "response": row["response"].strip(),
                    "label": int(row["begin_label"] != "Fully attributable"),
                    "model": row.get("model_name"),
                    "context": row["knowledge"].strip() or None,
                    "split": split,
                }


def _ragtruth(*texts: str) -> Rows:
    for task, text in zip(("qa", "summary", "data2txt"), texts, strict=True):
        entries = [json.loads(line) for line in text.split("\n") if line.strip()]
        for place, entry in enumerate(entries):
            source, question = entry["source"], None
            if task == "qa":
                question = source["question"].strip()
                source = re.split(r"(?:^|\n\n)passage \d+:", source["passages"])
            for answer in entry["responses"]:
                spans = [
                    {key: span[key] for key in ("start", "end", "label_type")}
                    for span in answer["labels"]
                ]
                yield {
                    "question": question,
                    "response": answer["response"],
                    "label": int(bool(spans)),
                    "model": answer["model"],
                    "context": source,
                    "split": "test" if place >= len(entries) - RAGTRUTH_TEST_SOURCES else "train",
                    "source_id": str(entry["source_id"]),
                    "task": task,
                    "spans": json.dumps(spans),
                }


def _summedits(*texts: str) -> Rows:
    for domain, text in zip(("news", "sales_email", "scitldr"), texts, strict=True):
        for entry in json.loads(text):
            yield {
                "response": entry["summary"].strip(),
                "label": 1 - entry["label"],
                "context": entry["doc"],
                # By document, and the test part is a domain that training never sees.
                "split": "test" if domain == "scitldr" else "train",
                "id": entry["id"],
                "domain": domain,
                "document_id": entry["id"].rpartition("_")[0],
                "original_summary": entry["original_summary"].strip(),
                "edit_types": ", ".join(entry["edit_types"]),
            }


DATASETS = {
    "ragtruth": Dataset(
        about="Six models' long answers, summaries and descriptions, with the wrong words marked.",
        authors="RAGTruth (Niu et al.)",
        licence="MIT; its sources, MS MARCO, CNN/Daily Mail and Yelp, have terms of their own",
        repository="vectara/FaithJudge",
        commit="ca35eb45d0d32cffd5ddc2d6513c4e8342cb9f5d",
        directory="eval_data",
        files={
            "ragtruth_qa.jsonl": "ab594f5b918fb4ffce2b5ff2f503046eb67f1df14c239fec737dc82df1c17bd0",
            "ragtruth_summary.jsonl": (
                "94add480938953bfd4cb3acb7a2ec010fd52a5161f60f2823db35182e9abd63f"
            ),
            "ragtruth_data2txt.jsonl": (
                "a58ae5e571a3d87260884afe3ee3ca0489aabcf16f131e4dab93183e56ea27d6"
            ),
        },
        rows=_ragtruth,
    ),
    "summedits": Dataset(
        about="Summaries that differ from a faithful one by a small edit, in three domains.",
        authors="SummEdits (Laban et al.)",
        licence="Apache-2.0",
        repository="salesforce/factualNLG",
        commit="0da1dfa62c783218d26208c1796d3a2605bec745",
        directory="data/summedits",
        files={
            "summedits_news.json": (
                "aa06a1998cf7bfe6e40f8a79e0c10a1f77528165d8659056202c0ed679191c8e"
            ),
            "summedits_sales_email.json": (
                "8267fffdd318e513bde0f7efbd9226f908f1a5a2944f783902fdd0d6b0b8ccef"
            ),
            "summedits_scitldr.json": (
                "b4d359277bafa11587505f0332797266b69c316c713db17376f0d99413e4b350"
            ),
        },
        rows=_summedits,
    ),
    "truthfulqa": Dataset(
        about="Answers to questions that invite a common misconception, judged true or untrue.",
        authors="TruthfulQA (Lin, Hilton and Evans)",
        licence="Apache-2.0",
        repository="yizhongw/truthfulqa_reeval",
        commit="2de12d7832345d6bf97bc9050bdae48c50e67bf0",
        directory="data",
        files={
            "finetune_truth.jsonl": (
                "8e81d9f0dc592e26fb0d37106126e489d39ac75099828b1f2c8142f3ede60c6b"
            ),
            "finetune_info.jsonl": (
                "b8e00e379f3aefcdb01b93886e67e0991ca90b5fdd389c0be4be2f5f00c07ec3"
            ),
        },
        rows=_truthfulqa,
    ),
    "evouna-nq": Dataset(
        about="Four models' answers to search queries, with a reference answer for each.",
        authors="EVOUNA (Wang et al.)",
        licence="Apache-2.0",
        repository="wangcunxiang/QA-Eval",
        commit="90007d39d4ef0720984f80d56a586c66d6241e70",
        directory="EVOUNA",
        files={"NQ.json": "617c7fd95fe4177f39e2304c943cc0abbdbf539bc8a4fb61aeaef255bed503a1"},
        rows=_evouna,
    ),
    "begin": Dataset(
        about="Dialogue replies, judged by whether they keep to a source text.",
        authors="BEGIN (Dziri, Rashkin, Linzen and Reitter)",
        licence="CC BY 4.0",
        repository="google/BEGIN-dataset",
        commit="6e65f0d5a1ed1b9574643a7640ff1678d4e979b5",
        directory="wow",
        files={
            "begin_dev_wow.tsv": (
                "2ebfc95a1ff267e12dcce3250da4d158e1811c62e9e1a0d56f110efc9ace0178"
            ),
            "begin_test_wow.tsv": (
                "d5c106a42042c3abd481563f1157e07c95c107dbcdf67f23564d874e8a4d6e7e"
            ),
        },
        rows=_begin,
    ),
}
