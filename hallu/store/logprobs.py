"""The token log-probabilities that came with responses."""

from collections.abc import Mapping, Sequence

from hallu.logprobs import TokenLogprobs
from hallu.store.database import Transaction


def save(tx: Transaction, study_id: int, by_response: Mapping[int, TokenLogprobs]) -> None:
    import pyarrow as pa

    found = by_response.values()
    table = {
        "response_id": pa.array(by_response, pa.int32()),
        "lengths": pa.array([each.lengths for each in found], pa.list_(pa.int32())),
        "logprobs": pa.array([each.logprobs for each in found], pa.list_(pa.float32())),
        "model": pa.array([each.model for each in found], pa.string()),
        "origin": pa.array([each.origin for each in found], pa.string()),
    }
    tx.insert("token_logprobs", study_id, pa.table(table))


def load(
    tx: Transaction, study_id: int, response_ids: Sequence[int] | None = None
) -> dict[int, TokenLogprobs]:
    """By response id, for those that have them among `response_ids`, or in the whole study."""
    rows = tx.rows(
        "SELECT response_id, lengths, logprobs, model, origin FROM token_logprobs "
        "WHERE study_id = $1 AND ($2::INTEGER[] IS NULL OR response_id IN (SELECT unnest($2)))",
        study_id,
        None if response_ids is None else list(map(int, response_ids)),
    )
    return {
        response_id: TokenLogprobs(tuple(lengths), tuple(logprobs), model, origin)
        for response_id, lengths, logprobs, model, origin in rows
    }
