import re

from hallu import Settings, Workspace
from hallu.studies.reporting import compare
from tests.quiz import quiz


def test_a_clone_is_set_beside_its_original(empty):
    original = empty.import_table("answers", quiz())
    studies = [
        original,
        original.clone("first try", Settings()),
        original.clone("second try", Settings()),
        empty.import_table("unrelated", quiz()[::-1]),
    ]
    studies.append(studies[1].clone("first try, again", Settings()))

    def beside(study):
        others = tuple(other._record for other in studies if other is not study)
        return compare.counterpart(study._record, others).name

    assert [beside(study) for study in studies] == [
        *("first try, again", "answers", "answers", "first try, again", "first try")
    ]


def test_accuracies_come_with_their_intervals_and_baselines():
    first, second = (compare.profile(study._record) for study in Workspace().studies())
    accuracies, _ = compare.paper_finding(first, second)
    assert len(re.findall(r"\d+% \(\d+% to \d+%\) on \w+, against a baseline of", accuracies)) == 2
    assert compare.paper_finding(first, first)[1].startswith("Neither")
