"""The report: one HTML file that opens offline, with no script and no link out."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from hallu.charts.formatted import formatted
from hallu.charts.marks import beside_evidence
from hallu.charts.theme import CLASS_COLOURS
from hallu.corpus.columns import version_headers
from hallu.detection.protocol import MIN_AUDITED_PER_CLASS
from hallu.detection.result import MODEL_IDENTITY_CAVEAT
from hallu.generation.plan import Plan
from hallu.models.revisions import feature_revisions
from hallu.phrases import CLASS_NAMES, counted, percent, ranged
from hallu.store import provenance, results
from hallu.store.database import now
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import grid
from hallu.studies.fitting.audit_results import paper_findings, stored_audit
from hallu.studies.fitting.quality import qualities
from hallu.studies.labelling import explore, review, triage
from hallu.studies.labelling.catching import USUALLY_READ, Catch
from hallu.studies.rates import StudyRates
from hallu.studies.rivals.results import stored_comparison
from hallu.studies.status import Status, status

RISKIEST = 25
MAX_GROUPS = 20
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
    "rivals": "The comparison with the paper's rivals",
}


def render(study: StudyRecord, with_charts: bool = True, random_labels: bool = False) -> str:
    """The charts take longer to draw than all the rest."""
    state = status(study)
    audit, chosen = stored_audit(study), grid.selection(study)
    scored = state.state("scores") != "missing" and "scores" not in state.spoiled
    ranking = triage.ranking(study) if scored else None
    catch = triage.catch(study) if ranking and ranking.rows["score"].notna().any() else None
    rivals = stored_comparison(study)
    charts = {}
    if with_charts:
        from hallu.studies.reporting import figures

        charts = figures.by_section(state, catch, audit, rivals)
    return _template().render(
        study=study,
        counts=state.counts,
        date=f"{now():%Y-%m-%d}",
        caveats=list(_caveats(state, ranking)),
        rates=_rates(state, ranking, random_labels),
        triage=ranking and _triage(state, ranking, catch),
        audit=audit,
        rivals=rivals,
        charts=charts,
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
        "formatted": formatted,
        "beside_evidence": beside_evidence,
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
        needs = f"A class has fewer than the {MIN_AUDITED_PER_CLASS} labels that an audit needs"
        cause = "The study has not been audited" if review.can_audit(state) else needs
        yield f"{cause}, so no detector has been tested against controls on these responses."
    measured = state.state("audit") != "missing" or state.state("fit") != "missing"
    if ranking and measured and not ranking.judge.own:
        yield "The AUROCs are those of a detector fitted on this study. Another gave the verdicts."
    if (summary := grid.summary(state.study)) and summary.sampled:
        yield grid.SAMPLED


def _rates(
    state: Status, ranking: triage.Ranking | None, random_labels: bool
) -> dict[str, Any] | None:
    """None where a rate would only be one model's share of the responses."""
    if triage.names_a_model(state, ranking) or not state.counts.responses:
        return None
    data = StudyRates.load(state.study)
    by = [*version_headers(data.grouping_columns()), "model"][0]
    found = (data.with_random_labels() if random_labels else data).breakdown(by)
    groups = found.table()[1:].dropna(subset="rate")
    return {
        "headline": found.headline(),
        "notes": found.notes(),
        "by": by,
        "groups": groups.nlargest(MAX_GROUPS, "responses").to_dict("records"),
    }


def _triage(state: Status, ranking: triage.Ranking, catch: Catch | None) -> dict[str, Any]:
    by_model = state.counts.labels_name_the_model
    scored = ranking.rows[ranking.rows["score"].notna()]
    riskiest = scored.drop_duplicates(["question", "response"])[:RISKIEST]
    details = explore.details(state.study, riskiest["response_id"].tolist())
    return {
        "judge": ranking.judge,
        "finding": catch and catch.finding(USUALLY_READ, labels_name_the_model=by_model),
        "method": catch and catch.method,
        "riskiest": list(zip(riskiest["rank"], details, strict=True)),
    }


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
