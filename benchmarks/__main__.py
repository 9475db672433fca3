"""Every speed benchmark, or those named: `python -m benchmarks [NAME ...]`."""

import subprocess
import sys

NAMES = (
    "distances",
    "grid",
    "features",
    "generation",
    "responsiveness",
    "serving",
    "importing",
    "scale",
    "patches",
)

# A process each, so that one's models and threads do not slow the next.
for name in sys.argv[1:] or NAMES:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
