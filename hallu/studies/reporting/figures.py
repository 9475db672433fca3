"""The report's charts, each as an image's address, in which nothing can run."""

import base64
import json

import altair as alt

from hallu.charts import audit as audit_charts
from hallu.charts import images
from hallu.charts import responses as response_charts
from hallu.charts import rivals as rival_charts
from hallu.studies.fitting.audit_results import Audit
from hallu.studies.labelling.catching import USUALLY_READ, Catch
from hallu.studies.rivals.results import Comparison
from hallu.studies.status import Status


def by_section(
    state: Status, catch: Catch | None, audit: Audit | None, rivals: Comparison | None
) -> dict[str, dict[str, str]]:
    """Each section's images by their titles."""
    sections = {name: _audited(audit.under(name)) for name in audit.protocols} if audit else {}
    if catch and catch.basis != "nothing":
        by_model = state.counts.labels_name_the_model
        chart = response_charts.catch(catch.curve, USUALLY_READ / 100, by_model)
        sections["findings"] = {"What is caught against the share that is read": _image(chart)}
    if rivals:
        chart = rival_charts.quality_against_cost(rival_charts.points(rivals.table))
        sections["rivals"] = {"Each method's AUROC against its cost": _image(chart, 640, 380)}
    return sections


def _audited(audit: Audit) -> dict[str, str]:
    intervals = audit_charts.intervals(audit.table.drop(columns="beats_controls"))
    charts = {
        "AUROC of each detector and control": _image(intervals),
        "ROC curves": _image(audit_charts.roc(*audit_charts.drawn_curves(audit.roc))),
    }
    if len(audit.calibration):
        charts["Calibration"] = _image(audit_charts.calibration(audit.calibration))
    return charts


def _image(chart: alt.LayerChart, width: int = 300, height: int = 240) -> str:
    spec = json.loads(chart.properties(width=width, height=height).to_json(validate=False))
    return "data:image/svg+xml;base64," + base64.b64encode(images.svg(spec).encode()).decode()
