"""Aggregates over a study's responses, computed in SQL so that they are quick at any size."""

from dataclasses import dataclass

from hallu.store.database import Transaction


@dataclass(frozen=True)
class Counts:
    """`labels_name_the_model`: no model wrote both classes, as in the paper's design."""

    responses: int
    questions: int
    hallucinated: int
    genuine: int
    labels_name_the_model: bool

    @property
    def unlabelled(self) -> int:
        return self.responses - self.hallucinated - self.genuine


def counts(tx: Transaction, study_id: int) -> Counts:
    rows = f"(FROM labelled_responses WHERE study_id = {study_id:d})"
    [totals] = tx.rows(
        "SELECT count(*), count(DISTINCT question), count(*) FILTER (label = 1), "
        f"count(*) FILTER (label = 0) FROM {rows}"
    )
    # Two classes from as many models as responses, say, would coincide by accident.
    confounded = tx.value(
        "SELECT coalesce(bool_and(low = high AND model IS NOT NULL) AND min(low) < max(high) "
        "AND sum(size) >= 2 * count(*), false) FROM ("
        "  SELECT model, min(label) AS low, max(label) AS high, count(*) AS size"
        f" FROM {rows} WHERE label IS NOT NULL GROUP BY model)"
    )
    by_origin = tx.value(
        f"SELECT 2 * count(*) FILTER (label_origin = 'model identity') > count(label) FROM {rows}"
    )
    responses, questions, hallucinated, genuine = totals
    return Counts(responses, questions, hallucinated, genuine, confounded or by_origin)
