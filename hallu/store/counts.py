"""Aggregates over a study's responses, computed in SQL so that they are quick at any size."""

from dataclasses import dataclass

from hallu.phrases import counted
from hallu.store.database import Transaction

MIN_PURITY = 0.95


@dataclass(frozen=True)
class Counts:
    """`labels_name_the_model`: each model wrote nearly only one class, as in the paper's design."""

    responses: int
    questions: int
    without_question: int
    hallucinated: int
    genuine: int
    labels_name_the_model: bool

    @property
    def unlabelled(self) -> int:
        return self.responses - self.hallucinated - self.genuine

    @property
    def size(self) -> str:
        """Such as "74 responses to 15 questions"."""
        responses, asked = counted(self.responses, "response"), counted(self.questions, "question")
        if not self.questions:
            return responses
        if self.without_question:
            return f"{responses}, {self.responses - self.without_question:,} of them to {asked}"
        return f"{responses} to {asked}"


def counts(tx: Transaction, study_id: int) -> Counts:
    rows = f"(FROM labelled_responses WHERE study_id = {study_id:d})"
    [totals] = tx.rows(
        "SELECT count(*), count(DISTINCT question), count(*) - count(question), "
        f"count(*) FILTER (label = 1), count(*) FILTER (label = 0) FROM {rows}"
    )
    # A few corrected labels do not end it; and as many models as responses would be an accident.
    confounded = tx.value(
        "SELECT coalesce(sum(agreeing) FILTER (model IS NOT NULL) >= "
        f"{MIN_PURITY} * sum(size) AND min(leaning) < max(leaning) "
        "AND sum(size) >= 2 * count(*) "
        # Where one class is rare, every model is nearly pure without telling the classes apart.
        "AND sum(size) - sum(agreeing) <= 0.2 * least(sum(ones), sum(size) - sum(ones)), false) "
        "FROM (SELECT model, count(*) AS size, sum(label) AS ones, 2 * ones > size AS leaning, "
        f"greatest(ones, size - ones) AS agreeing FROM {rows} "
        "WHERE label IS NOT NULL GROUP BY model)"
    )
    by_origin = tx.value(
        f"SELECT 2 * count(*) FILTER (label_origin = 'model identity') > count(label) FROM {rows}"
    )
    responses, questions, unasked, hallucinated, genuine = totals
    return Counts(responses, questions, unasked, hallucinated, genuine, confounded or by_origin)
