"""From any state of the cache, a model gives its right output or an error."""

import shutil
import threading
from pathlib import Path

import pytest
import torch
import transformers as hf
from huggingface_hub import HfApi, constants, errors
from numpy.testing import assert_array_equal
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer

from hallu import HalluError, progress
from hallu.errors import CancelledError
from hallu.models import loading, revisions, snapshots
from hallu.models.encoders import SentenceEncoder, TokenEncoder
from hallu.models.entailment import InferenceModel
from tests.models.fake_hub import FakeHub
from tests.tiny_models import WORDS, save_encoder, save_inference_model

NAME = "someone/tiny"
TEXTS = ["waa wab", " ".join(WORDS)]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub of our own, and an empty cache."""
    with FakeHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    """A sentence-transformers folder, with the other formats that hubs keep beside one."""
    model = SentenceTransformer(save_encoder(tmp_path_factory.mktemp("bert")), device="cpu")
    model.max_seq_length = 16
    folder = tmp_path_factory.mktemp("embedder")
    model.save(str(folder), create_model_card=False)
    (folder / "onnx").mkdir()
    for spare in ("pytorch_model.bin", "tf_model.h5", "vocab.txt", "onnx/model.onnx"):
        (folder / spare).write_bytes(b"spare")
    return folder


def embed(name):
    return SentenceEncoder(str(name), "float32").encode(TEXTS)


def snapshot():
    [folder] = Path(constants.HF_HUB_CACHE).glob("*/snapshots/*")
    return folder


def forget_listing():
    """As in a cache that transformers filled."""
    shutil.rmtree(snapshot().parents[1] / "trees", ignore_errors=True)


def test_only_the_files_that_loading_reads_are_downloaded_with_progress(hub, embedder):
    hub.publish(NAME, embedder)
    loading.load(NAME, hf.AutoConfig.from_pretrained)
    assert "model.safetensors" not in hub.downloads
    stages = []
    with progress.listen(lambda stage, *_: stages.append(stage)):
        assert_array_equal(embed(NAME), embed(embedder))
    assert f"Downloading {NAME} (MB)" in stages
    assert hub.downloads[-1] == "model.safetensors"
    assert len(hub.downloads) == len(set(hub.downloads))
    assert [file for file in hub.downloads if (embedder / file).read_bytes() == b"spare"] == []


@pytest.mark.parametrize("listed", [True, False])
def test_a_full_cache_asks_the_network_nothing(hub, embedder, listed):
    hub.publish(NAME, embedder)
    expected = embed(NAME)
    if not listed:
        forget_listing()
    hub.requests.clear()
    assert_array_equal(embed(NAME), expected)
    assert hub.requests == []


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("cut_short", [True, False])
def test_any_file_that_is_lost_or_cut_short_is_fetched_again(hub, embedder, listed, cut_short):
    hub.publish(NAME, embedder)
    expected = embed(NAME)
    for file in set(hub.downloads) - {"config_sentence_transformers.json"}:
        if cut_short:
            (snapshot() / file).write_bytes((embedder / file).read_bytes()[:-20])
        else:
            (snapshot() / file).unlink()
        if not listed:
            forget_listing()
        assert_array_equal(embed(NAME), expected, err_msg=file)
        assert (snapshot() / file).read_bytes() == (embedder / file).read_bytes()


def test_a_download_that_broke_off_is_completed_at_its_own_revision(hub, embedder, tmp_path):
    first = hub.publish(NAME, embedder)
    hub.refused = {"tokenizer.json"}
    with pytest.raises(HalluError, match=r"cannot be downloaded.*goes on where"):
        embed(NAME)
    hub.refused = set()
    hub.publish(NAME, Path(save_inference_model(tmp_path / "other")))
    assert_array_equal(embed(NAME), embed(embedder))
    assert revisions.model_key(NAME) == f"{NAME}@{first}"


def test_offline_a_cache_without_its_tokenizer_is_an_error(hub, embedder, monkeypatch):
    hub.publish(NAME, embedder)
    embed(NAME)
    forget_listing()
    for file in snapshot().glob("tokenizer*"):
        file.unlink()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(HalluError, match="is not all on this machine"):
        TokenEncoder(NAME, "float32", "mean")


def test_every_shard_is_downloaded(hub, tmp_path):
    model = hf.AutoModel.from_pretrained(save_encoder(tmp_path / "whole"))
    model.save_pretrained(tmp_path / "shards", max_shard_size="100KB")
    hub.publish(NAME, tmp_path / "shards")
    loaded = loading.load(NAME, hf.AutoModel.from_pretrained)
    assert sum(file.endswith(".safetensors") for file in hub.downloads) > 2
    assert all(map(torch.equal, loaded.parameters(), model.parameters()))


def test_a_default_model_comes_at_its_pinned_revision(hub, embedder, tmp_path, monkeypatch):
    pinned = hub.publish(NAME, embedder)
    hub.publish(NAME, Path(save_inference_model(tmp_path / "other")))
    monkeypatch.setitem(snapshots.PINNED, NAME, pinned)
    assert (revisions.revision(NAME), hub.requests) == (pinned, [])
    assert_array_equal(embed(NAME), embed(embedder))


def test_a_pinned_revision_that_is_gone_gives_way_with_a_warning(hub, embedder, monkeypatch):
    latest = hub.publish(NAME, embedder)
    monkeypatch.setitem(snapshots.PINNED, NAME, "0" * 40)
    warnings = []
    with progress.listen(on_warning=warnings.append):
        embed(NAME)
    assert "its latest is used" in warnings[0]
    assert revisions.revision(NAME) == latest


def test_a_download_can_be_cancelled(hub, embedder):
    def cancel(stage, *_):
        if stage.startswith("Downloading"):
            raise CancelledError

    hub.publish(NAME, embedder)
    with progress.listen(cancel), pytest.raises(CancelledError):
        embed(NAME)
    assert "model.safetensors" not in hub.downloads


def test_a_sentence_transformers_model_is_found_by_its_short_name(hub, embedder):
    commit = hub.publish("sentence-transformers/tiny", embedder)
    assert_array_equal(embed("tiny"), embed(embedder))
    hub.requests.clear()
    embed("tiny")
    assert (revisions.revision("tiny"), hub.requests) == (commit, [])


def test_an_unknown_name_is_explained(hub):
    with pytest.raises(HalluError, match="neither a folder nor a model"):
        embed("someone/else")


@pytest.mark.parametrize("load", [embed, lambda name: TokenEncoder(str(name), "float32", "mean")])
def test_a_folder_without_its_tokenizer_or_some_weights_is_refused(embedder, tmp_path, load):
    mute = shutil.copytree(embedder, tmp_path / "mute", ignore=shutil.ignore_patterns("[tv]o*"))
    with pytest.raises(HalluError, match="cannot encode ordinary words"):
        load(mute)
    partial = shutil.copytree(embedder, tmp_path / "partial")
    weights = load_file(embedder / "model.safetensors")
    save_file(
        {k: v for k, v in weights.items() if "pooler" not in k}, partial / "model.safetensors"
    )
    load(partial)
    lacking = shutil.copytree(embedder, tmp_path / "lacking")
    save_file({k: v for k, v in weights.items() if ".1." not in k}, lacking / "model.safetensors")
    with pytest.raises(HalluError, match=r"encoder\.layer\.1\..*would be random"):
        load(lacking)


def test_an_encoder_with_inference_labels_but_no_classifier_is_refused(tmp_path):
    save_inference_model(tmp_path / "whole")
    hf.AutoModel.from_pretrained(tmp_path / "whole").save_pretrained(tmp_path / "bare")
    with pytest.raises(HalluError, match=r"classifier\.bias, which would be random"):
        InferenceModel(str(tmp_path / "bare"))


def test_a_folders_revision_follows_its_contents(embedder, tmp_path):
    copy, tuned = (shutil.copytree(embedder, tmp_path / name) for name in ("copy", "tuned"))
    weights = load_file(embedder / "model.safetensors")
    weights["encoder.layer.1.output.dense.weight"] += 1
    save_file(weights, tuned / "model.safetensors", metadata={"format": "pt"})
    own, copied, changed = (revisions.revision(str(each)) for each in (embedder, copy, tuned))
    assert own == copied != changed


@pytest.mark.parametrize(
    ("cause", "message"),
    [
        (errors.GatedRepoError, "is gated. Accept its licence"),
        (errors.RepositoryNotFoundError, "neither a folder nor a model"),
        (ConnectionError, "cannot be downloaded"),
    ],
)
def test_a_model_that_cannot_be_had_gets_its_cause_and_remedy(hub, monkeypatch, cause, message):
    def refuse(*_, **__):
        raise cause.__new__(cause)

    monkeypatch.setattr(HfApi, "model_info", refuse)
    with pytest.raises(HalluError, match=message):
        embed(NAME)
