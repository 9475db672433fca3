"""Results that cannot be trusted, though the responses and labels behind them have not changed."""

from hallu import progress
from hallu.settings import Settings
from hallu.store import meta, results
from hallu.store.database import Database
from hallu.store.studies import StudyRecord


def announce(db: Database) -> None:
    """Say, once in a workspace's life, which studies the last upgrade found spoiled."""
    with db.read() as tx:
        if "repair" not in meta.facts(tx):
            return
        names = results.spoiled_studies(tx)
    if not db.read_only:
        with db.write() as tx:
            meta.put(tx, "repair", None)
    if names:
        progress.warn(results.spoiled_notice(names))


def grid_revisions(settings: Settings) -> dict[str, str | None]:
    from hallu.models.revisions import known_revision

    return {
        name: known_revision(name) for name in (settings.keyword_model, settings.embedding_model)
    }


def grid_is_unsound(study: StudyRecord) -> bool:
    """Whether it may be spoiled, or came from other revisions of the models than are used now."""
    with study.db.read() as tx:
        result = results.load(tx, study.id, "grid")
    if result is None or result.spoiled:
        return result is not None
    then, now = result.body.get("revisions", {}), grid_revisions(study.settings)
    return any(now[name] and now[name] != then.get(name, now[name]) for name in now)


def mend_grid(study: StudyRecord) -> None:
    """For whatever is about to use the grid: analyse again if it is unsound."""
    if not study.db.read_only and grid_is_unsound(study):
        from hallu.studies.analysis.analyze import analyze

        progress.report(f"Analysing {study.name} again")
        analyze(study)
