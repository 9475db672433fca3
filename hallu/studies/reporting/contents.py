"""The report: one HTML file that opens offline, with no script and no link out."""

import base64
import json
from collections.abc import Iterator
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import altair as alt
import jinja2
import pandas as pd

from hallu.charts import audit as audit_charts
from hallu.charts import images, marks
from hallu.charts import responses as response_charts
from hallu.charts.theme import CLASS_COLOURS
from hallu.detection.protocol import MIN_AUDITED_PER_CLASS
from hallu.generation.plan import Plan
from hallu.models.revisions import feature_revisions
from hallu.phrases import CLASS_NAMES, counted, percent, ranged
from hallu.store import provenance, results
from hallu.store.database import now
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import grid
from hallu.studies.fitting.audit_results import Audit, paper_findings, stored_audit
from hallu.studies.fitting.quality import qualities
from hallu.studies.labelling import explore, review, triage
from hallu.studies.rates import rates
from hallu.studies.status import MODEL_IDENTITY_CAVEAT, Status, status

RISKIEST = 25
READ_PERCENT = 10
MAX_MODELS = 20
LIBRARIES = (
    "hallu-dashboard",
    "torch",
    "transformers",
    "keybert",
    "scikit-learn",
    "numpy",
    "duckdb",
)
RESULTS: dict[results.Kind, str] = {
    "fit": "The study's own detector",
    "scores": "The ranking",
    "audit": "The audit",
    "grid": "The analysis by the paper's method",
}


def render(study: StudyRecord) -> str:
    state = status(study)
    audit, chosen = stored_audit(study), grid.selection(study)
    scored = state.state("scores") != "missing" and "scores" not in state.spoiled
    ranking = triage.ranking(study) if scored else None
    return _template().render(
        study=study,
        counts=state.counts,
        date=f"{now():%Y-%m-%d}",
        caveats=list(_caveats(state, ranking)),
        rates=_rates(state, ranking),
        triage=ranking and _triage(state, ranking),
        audit=audit,
        audit_charts=_audit_charts(audit) if audit else {},
        qualities=qualities(study),
        paper=paper_findings(chosen) if chosen else [],
        **_provenance(study),
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.tests["known"] = pd.notna
    environment.globals |= {
        "colours": CLASS_COLOURS,
        "class_names": CLASS_NAMES,
        "counted": counted,
        "percent": percent,
        "ranged": ranged,
        "marks": marks,
    }
    text = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return environment.from_string(text)


def _caveats(state: Status, ranking: triage.Ranking | None) -> Iterator[str]:
    if state.counts.labels_name_the_model:
        yield MODEL_IDENTITY_CAVEAT
    if state.state("scores") == "missing":
        yield "The responses have not been scored, so there are no verdicts."
    for kind, name in RESULTS.items():
        if kind in state.spoiled:
            yield f"{name} may be wrong: {results.WHY_SPOILED}."
        elif state.state(kind) == "out of date":
            yield f"{name} is out of date: what it was computed from has changed since."
    if state.state("audit") == "missing":
        needs = f"An audit needs {MIN_AUDITED_PER_CLASS} labels of each class"
        cause = "The study has not been audited" if review.can_audit(state) else needs
        yield f"{cause}, so no detector has been tested against controls on these responses."
    measured = state.state("audit") != "missing" or state.state("fit") != "missing"
    if ranking and measured and not ranking.judge.own:
        yield "The AUROCs are those of a detector fitted on this study. Another gave the verdicts."
    if (summary := grid.summary(state.study)) and summary.sampled:
        yield grid.SAMPLED


def _rates(state: Status, ranking: triage.Ranking | None) -> dict[str, Any] | None:
    """None where a rate would only be one model's share of the responses."""
    if triage.names_a_model(state, ranking) or not state.counts.responses:
        return None
    found = rates(state.study, "model")
    models = found.table()[1:].dropna(subset="rate")
    return {
        "headline": found.headline(),
        "notes": found.notes(),
        "models": models.nlargest(MAX_MODELS, "responses").to_dict("records"),
    }


def _triage(state: Status, ranking: triage.Ranking) -> dict[str, Any]:
    by_model = state.counts.labels_name_the_model
    catch = triage.catch(state.study)
    chart = response_charts.catch(catch.curve, READ_PERCENT / 100, by_model)
    scored = ranking.rows[ranking.rows["score"].notna()]
    riskiest = scored.drop_duplicates(["question", "response"])[:RISKIEST]
    details = explore.details(state.study, riskiest["response_id"].tolist())
    return {
        "judge": ranking.judge,
        "finding": len(scored) and catch.finding(READ_PERCENT, labels_name_the_model=by_model),
        "method": catch.method,
        "chart": _image(chart) if len(scored) and catch.basis != "nothing" else None,
        "riskiest": list(zip(riskiest["rank"], details, strict=True)),
    }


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


def _provenance(study: StudyRecord) -> dict[str, Any]:
    with study.db.read() as tx:
        revisions = results.part(tx, study.id, "fit", "revisions")
        writers = provenance.writers(tx, study.id).to_dict("records")
        sampling = provenance.sampling(tx, study.id).to_dict("records")
        origins = provenance.label_origins(tx, study.id)
    return {
        "settings": asdict(study.settings),
        "revisions": revisions or feature_revisions(study.settings),
        "writers": writers,
        "sampling": sampling,
        "origins": origins,
        "plan": study.plan and Plan.from_json(study.plan),
        "versions": {
            name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)
        },
    }


def _image(chart: alt.LayerChart) -> str:
    """As an image's address, in which nothing can run."""
    spec = json.loads(chart.properties(width=300, height=240).to_json(validate=False))
    return "data:image/svg+xml;base64," + base64.b64encode(images.svg(spec).encode()).decode()
