"""Say whether a plan's models fit this machine, without making the page wait for the answer."""

import json
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import streamlit as st

from hallu.corpus.questions import Question
from hallu.generation.plan import Plan, Sampling
from hallu.jobs.launching import child_environment, python_module
from hallu.ui.shell.text import plain

PROBE_TIMEOUT_SECONDS = 120
# Free memory changes, and so does access to a gated model.
REMEMBERED_SECONDS = 180

Report = dict[str, Any]

_probes = ThreadPoolExecutor(max_workers=2)


def show_capacity(plan: Plan) -> bool:
    """Draw the device and each model's need. False once it is known that a model will not run."""
    if all(writer.server for writer in plan.writers):
        st.caption("The models run on their servers, so they need no memory here.")
        return True
    # Only what bears on memory, so that editing a question does not ask again.
    sizes = Plan(
        questions=(Question("?"),),
        writers=plan.writers,
        sampling=Sampling(max_new_tokens=plan.sampling.max_new_tokens),
        quantization=plan.quantization,
        batch_size=plan.batch_size,
    )
    pending = _ask(json.dumps(sizes.to_json()))
    if not pending.done():
        _wait_for(pending)
        return True
    report = pending.result()
    if report["device"]:
        st.markdown(f":material/memory: Runs on **{plain(report['device'])}**, a model at a time.")
    for footprint in report["footprints"]:
        if footprint["fits"]:
            batch = footprint.get("batch_size", plan.batch_size)
            verdict = "fits" if batch == plan.batch_size else f"fits in batches of {batch}"
            st.markdown(f":green[:material/check_circle:] {_describe(footprint, verdict)}")
        else:
            st.error(
                f"{_describe(footprint, 'does not fit')} Choose a smaller model, 4-bit weights or "
                "a smaller batch, or run it on a server."
            )
    for fault in report["faults"]:
        st.warning(plain(fault), icon=":material/warning:")
    return not report["faults"] and all(footprint["fits"] for footprint in report["footprints"])


def run_probe(plan_json: str) -> Report:
    try:
        finished = subprocess.run(
            python_module("hallu.ui.views.capacity_probe"),
            env=child_environment(),
            input=plan_json,
            capture_output=True,
            encoding="utf-8",
            timeout=PROBE_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        cause = "there was no answer in time. Check the network."
    else:
        if finished.returncode == 0:
            report: Report = json.loads(finished.stdout.splitlines()[-1])
            return report
        cause = finished.stderr.strip().rpartition("\n")[2]
    return {"device": None, "footprints": [], "faults": [f"Could not size the models: {cause}"]}


def _abandon(pending: Future[Report]) -> None:
    pending.cancel()


@st.cache_resource(ttl=REMEMBERED_SECONDS, max_entries=4, on_release=_abandon, show_spinner=False)
def _ask(plan_json: str) -> Future[Report]:
    return _probes.submit(run_probe, plan_json)


@st.fragment(run_every=1)
def _wait_for(pending: Future[Report]) -> None:
    if pending.done():
        st.rerun()
    st.caption(
        ":material/hourglass_top: Finding the device, and whether the models fit its memory…"
    )


def _describe(footprint: Report, verdict: str) -> str:
    return (
        f"{plain(footprint['model'])} {verdict}: it needs about "
        f"{footprint['needed_bytes'] / 1e9:.1f} GB of the {footprint['free_bytes'] / 1e9:.1f} GB "
        f"free ({footprint['parameters'] / 1e6:,.0f} million weights in {footprint['weights']})."
    )
