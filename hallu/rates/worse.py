"""The answers that got worse from one version to another."""

import pandas as pd

from hallu.rates.sample import Sample

LIKELY_WRONG = 0.5
# Less than this is within the detector's noise.
MIN_RISE = 0.25


def got_worse(new: Sample, old: Sample) -> pd.DataFrame:
    """One row a shared question whose answer is now likely wrong, the largest rise first.

    `risk` and `risk_before` are means over the question's answers. `row` is the place in `new` of
    the riskiest, and `row_before` the place in `old` of the safest.
    """
    now, before = (
        pd.DataFrame({"risk": each.risks, "question": each.questions})
        .dropna()
        .groupby("question")["risk"]
        for each in (new, old)
    )
    pairs = now.agg(row="idxmax", risk="mean", worst="max").join(
        before.agg(row_before="idxmin", risk_before="mean"), how="inner"
    )
    pairs["rise"] = pairs["risk"] - pairs["risk_before"]
    worse: pd.DataFrame = pairs[(pairs["worst"] >= LIKELY_WRONG) & (pairs["rise"] >= MIN_RISE)]
    worse = worse.sort_values("rise", ascending=False, kind="stable").reset_index(drop=True)
    return worse[["row", "row_before", "risk", "risk_before"]]
