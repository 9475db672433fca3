"""Where the dashboard's scripts, the bundled data and the user's workspace are."""

import os
from pathlib import Path

from platformdirs import user_data_path

PACKAGE_FOLDER = Path(__file__).parent
# A wheel carries the app inside the package; a checkout has it beside the package.
APP_FOLDER = (
    PACKAGE_FOLDER / "_app" if (PACKAGE_FOLDER / "_app").is_dir() else PACKAGE_FOLDER.parent
)
DATA_FOLDER = APP_FOLDER / "data"


def default_home() -> Path:
    return Path(os.environ.get("HALLU_HOME") or user_data_path("hallu", appauthor=False))
