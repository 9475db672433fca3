"""One HTML file that opens offline: no script, no link out, and users' text only as text."""

import base64
import json
from collections.abc import Callable
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import altair as alt
import jinja2
import pandas as pd
import vl_convert

from hallu import files, progress
from hallu.charts import audit as audit_charts
from hallu.charts import responses as response_charts
from hallu.charts.theme import CLASS_COLOURS
from hallu.errors import HalluError
from hallu.generation.plan import Plan
from hallu.models.revisions import feature_revisions
from hallu.phrases import CLASS_NAMES
from hallu.store import provenance, results
from hallu.store.database import now
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import grid
from hallu.studies.fitting.audit_results import Audit, paper_findings, stored_audit
from hallu.studies.fitting.quality import qualities
from hallu.studies.labelling import triage
from hallu.studies.status import MODEL_IDENTITY_CAVEAT, Status, status

RISKIEST = 25
READ_PERCENT = 10
LIBRARIES = (
    "hallu-dashboard",
    "torch",
    "transformers",
    "keybert",
    "scikit-learn",
    "numpy",
    "duckdb",
)
STEPS: dict[results.Kind, tuple[str, str]] = {
    "fit": ("detector", "fit"),
    "scores": ("ranking", "score"),
    "audit": ("audit", "audit"),
}


def write_report(study: StudyRecord, path: Path, *, as_is: bool = False) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise HalluError(
            f"A report is a web page, and {path.name} is not named as one. End it in .html."
        )
    is_report = files.marked_with(b": hallucination report</title>")
    files.require_writable(path, "a hallu report", is_report)
    if not as_is:
        complete(study)
    page = render(study).encode()
    with files.writing(path, "a hallu report", is_report) as file:
        file.write(page)


def complete(study: StudyRecord) -> None:
    """Bring the fit, the scores and the audit up to date, as far as the labels allow."""
    if all(status(study).state(kind) == "current" for kind in STEPS):
        return
    from hallu.studies.fitting.audit import audit
    from hallu.studies.fitting.fit import fit
    from hallu.studies.fitting.scoring import score

    steps: dict[results.Kind, Callable[[StudyRecord], None]] = {
        "fit": fit,
        "scores": score,
        "audit": audit,
    }
    for kind, step in steps.items():
        try:
            if status(study).state(kind) != "current":
                step(study)
        except HalluError as error:
            progress.warn(f"The report goes without the {STEPS[kind][0]}. {error}")


def render(study: StudyRecord) -> str:
    state = status(study)
    audit = stored_audit(study)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["figure"] = lambda x, form=".2f": "–" if pd.isna(x) else format(x, form)
    environment.tests["known"] = pd.notna
    template = environment.from_string(
        Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    )
    chosen = grid.selection(study)
    return template.render(
        study=study,
        counts=state.counts,
        date=f"{now():%Y-%m-%d}",
        colours=CLASS_COLOURS,
        class_names=CLASS_NAMES,
        caveats=_caveats(state),
        audit=audit,
        audit_charts=_audit_charts(audit) if audit else {},
        paper=paper_findings(chosen) if chosen else [],
        qualities=qualities(study),
        rates=triage.model_rates(study).dropna().to_dict("records"),
        triage=_triage(study) if state.state("scores") != "missing" else None,
        **_provenance(study),
    )


def _caveats(state: Status) -> list[str]:
    missing = [
        f"The {name} is {state.state(kind)}. Run `hallu {command}`."
        for kind, (name, command) in STEPS.items()
        if state.state(kind) != "current"
    ]
    stale_grid = [grid.OUT_OF_DATE] * (state.state("grid") == "out of date")
    summary = grid.summary(state.study)
    sampled = [grid.SAMPLED] * bool(summary and summary.sampled)
    return [
        *[MODEL_IDENTITY_CAVEAT] * state.counts.labels_name_the_model,
        *missing,
        *stale_grid,
        *sampled,
    ]


def _audit_charts(audit: Audit) -> dict[str, dict[str, str]]:
    charts = {}
    for protocol in audit.protocols:
        own = audit.under(protocol)
        charts[protocol] = {
            "AUROC of each detector and control": _image(
                audit_charts.intervals(own.table.drop(columns="beats_controls"))
            ),
            "ROC curves": _image(audit_charts.roc(*audit_charts.drawn_curves(own.roc))),
        }
        if len(own.calibration):
            charts[protocol]["Calibration"] = _image(audit_charts.calibration(own.calibration))
    return charts


def _triage(study: StudyRecord) -> dict[str, Any]:
    rows = triage.scored(study)
    curve = triage.catch_curve(rows)
    measured = curve["caught"].notna().all()
    return {
        "finding": triage.catch_finding(curve, READ_PERCENT),
        "chart": _image(response_charts.catch(curve, READ_PERCENT / 100)) if measured else None,
        "verdicts": rows["verdict"].value_counts().to_dict(),
        "scored_by": triage.scored_by(study),
        "riskiest": rows[rows["score"].notna()]
        .drop_duplicates(["question", "response"])[:RISKIEST]
        .to_dict("records"),
    }


def _provenance(study: StudyRecord) -> dict[str, Any]:
    with study.db.read() as tx:
        revisions = results.part(tx, study.id, "fit", "revisions")
        writers = provenance.writers(tx, study.id).to_dict("records")
        origins = provenance.label_origins(tx, study.id)
    installed = {dist.name.lower(): dist.version for dist in metadata.distributions()}
    return {
        "settings": asdict(study.settings),
        "revisions": revisions or feature_revisions(study.settings),
        "writers": writers,
        "origins": origins,
        "plan": study.plan and Plan.from_json(study.plan),
        "versions": {name: installed[name] for name in LIBRARIES if name in installed},
    }


def _image(chart: alt.LayerChart) -> str:
    """As an image's address, in which nothing can run."""
    spec = json.loads(chart.properties(width=300, height=240).to_json(validate=False))
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
