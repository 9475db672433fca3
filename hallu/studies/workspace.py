"""A folder of studies, and the verbs that create them.

Verbs import their workflow when called, so that `import hallu` and `hallu --help` stay quick.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from hallu import paths
from hallu.settings import Settings
from hallu.studies.checker import Checker
from hallu.studies.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from hallu.generation.plan import Quantization
    from hallu.models.remote import Api


class _Unsaid(str):
    """A default that can be told from the same value given on purpose."""


_CHAT_UNLESS_PLANNED: Any = _Unsaid("chat")


class Workspace:
    """The studies in `home`: by default `$HALLU_HOME`, else the platform's user data folder."""

    def __init__(self, home: str | Path | None = None) -> None:
        from hallu.store.database import Database
        from hallu.studies import repair
        from hallu.studies.intake.transfer import add_bundled

        self.home = Path(home or paths.default_home()).expanduser().resolve()
        self._db = Database(self.home)
        add_bundled(self._db)
        repair.announce(self._db)

    def studies(self) -> list[Study]:
        from hallu.store import studies

        with self._db.read() as tx:
            return [Study(record) for record in studies.all_studies(self._db, tx)]

    def study(self, name: str) -> Study:
        from hallu.store import studies

        return Study(studies.get(self._db, name))

    @property
    def no_study(self) -> Checker:
        """The ready-made detector, with the arguments of a study's `check` and `check_table`."""
        from hallu.detection.detector import Detector

        return Checker(Detector())

    def generate(
        self,
        name: str,
        *,
        preset: str | None = None,
        hallucinated_model: str | None = None,
        genuine_model: str | None = None,
        model: str | None = None,
        server: str | None = None,
        genuine_server: str | None = None,
        api: Api = _CHAT_UNLESS_PLANNED,
        questions: str | Path | Sequence[str] | Mapping[str, str] | None = None,
        instruction: str | None = None,
        samples: int | None = None,
        max_new_tokens: int | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        quantization: Quantization | None = None,
        chat_template: bool | None = None,
        batch_size: int | None = None,
        concurrency: int | None = None,
        timeout_seconds: float | None = None,
        settings: Settings | None = None,
        analyze: bool = False,
    ) -> Study:
        """Sample responses into the study `name`. Called again, it resumes.

        The arguments are the flags of `hallu generate`. One that is left out comes from the
        preset or, without a preset, from the study's stored plan. `questions` is a file, a list
        of questions, or a mapping from question to reference answer.
        """
        from hallu.generation import presets
        from hallu.studies.intake import generate

        base = presets.preset_plan(preset) if preset else generate.stored_plan(self._db, name)
        writers = presets.choose_writers(
            hallucinated_model=hallucinated_model,
            genuine_model=genuine_model,
            model=model,
            server=server,
            genuine_server=genuine_server,
            api=None if api is _CHAT_UNLESS_PLANNED else api,
            base=base,
        )
        plan = presets.amended(
            base,
            writers=writers,
            questions=None if questions is None else presets.as_questions(questions),
            instruction=instruction,
            samples=samples,
            max_new_tokens=max_new_tokens,
            temperature=temperature,
            top_p=top_p,
            top_k=top_k,
            seed=seed,
            quantization=quantization,
            chat_template=chat_template,
            batch_size=batch_size,
            concurrency=concurrency,
            timeout_seconds=timeout_seconds,
        )
        record = generate.prepare(self._db, name, plan, settings)
        generate.generate(record, then_analyze=analyze)
        return Study(record)

    def import_table(
        self,
        name: str,
        table: str | Path | pd.DataFrame,
        *,
        columns: Mapping[str, str] | None = None,
        label_means: Literal["hallucinated", "genuine"] | None = None,
        label_values: Mapping[str, str] | None = None,
        header_row: int | None = None,
        sheet: str | None = None,
        settings: Settings | None = None,
    ) -> Study:
        """Add a table or log, as a file or data frame, or an exported study: all or nothing.

        Args:
            columns: Corrections to the proposed mapping, such as `{"response": "Model output"}`.
            label_means: What 1, yes and true mean, where the label's header does not say.
            label_values: What other labels mean, such as `{"Partly": "hallucinated"}`.
            header_row: Its number, as a spreadsheet shows it. 0 for a file without a header.
            settings: For a study that does not exist yet.
        """
        from hallu.corpus.layout import Layout
        from hallu.studies.intake import ingest

        layout = Layout(
            columns=columns or {},
            header_row=header_row,
            sheet=sheet,
            label_means=label_means,
            label_values=label_values or {},
        )
        if isinstance(table, str | Path):
            ingest.import_file(self._db, name, Path(table), layout, settings=settings)
        else:
            ingest.import_frame(self._db, name, table, layout, settings=settings)
        return self.study(name)

    def add_dataset(
        self,
        name: str,
        dataset: str,
        *,
        folder: str | Path | None = None,
        settings: Settings | None = None,
    ) -> Study:
        """Add a public data set, such as "ragtruth" or "begin", downloaded or from `folder`."""
        from hallu.studies.intake import ingest

        source = Path(folder) if folder else None
        ingest.add_dataset(self._db, name, dataset, folder=source, settings=settings)
        return self.study(name)
