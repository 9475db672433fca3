"""Which revision of a model hallu uses on this machine. Answered without loading torch."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from hallu.models import snapshots
from hallu.settings import Settings

BLOCKS_SAMPLED = 1024
BLOCK_BYTES = 4096


def model_key(name: str) -> str:
    """What stands for the model in the key of a stored output."""
    return f"{name}@{revision(name)}"


def revision(name: str) -> str:
    """The commit that is or will be loaded, or a digest of a local folder.

    Only a model that is neither cached nor a default one needs the network.
    """
    return known_revision(name) or snapshots.complete(name, snapshots.Need.CONFIG).name


def known_revision(name: str) -> str | None:
    """`revision`, or None where that would need the network."""
    return _digest(Path(name).resolve()) if Path(name).is_dir() else snapshots.commit_of(name)


def feature_revisions(settings: Settings) -> dict[str, str | None]:
    names = (settings.keyword_model, settings.embedding_model, settings.entailment_model)
    return {name: known_revision(name) for name in names}


@cache
def _digest(folder: Path) -> str:
    """From contents, so that a copy has the same one. Large files are read at even steps."""
    digest = sha256()
    for name in sorted(snapshots.files_in(folder, snapshots.Need.MODULES)):
        size = (folder / name).stat().st_size
        digest.update(f"{name} {size}".encode())
        with (folder / name).open("rb") as file:
            for offset in range(0, size, max(BLOCK_BYTES, size // BLOCKS_SAMPLED)):
                file.seek(offset)
                digest.update(file.read(BLOCK_BYTES))
    return digest.hexdigest()[:40]
