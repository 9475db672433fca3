from collections import Counter

from hallu.corpus.splits import Row, assign


def rows(questions, per_label, split=None):
    return [
        Row(f"q{question}", f"answer {label} {sample}", label, split)
        for question in range(questions)
        for label, count in per_label.items()
        for sample in range(count)
    ]


def held_out(table, seed=0):
    return [row for row, side in zip(table, assign(table, seed), strict=True) if side == "test"]


def test_five_in_each_class_split_inside_the_question():
    counts = Counter((row.question, row.label) for row in held_out(rows(3, {0: 5, 1: 20})))
    assert counts == {(f"q{q}", label): n for q in range(3) for label, n in ((0, 1), (1, 4))}


def test_a_smaller_class_sends_whole_questions():
    counts = Counter(row.question for row in held_out(rows(10, {0: 4, 1: 20})))
    assert list(counts.values()) == [24, 24]


def test_rows_without_a_question_hold_out_a_fifth_of_each_class():
    table = [row._replace(question=None) for row in rows(1, {0: 10, 1: 40})]
    assert Counter(row.label for row in held_out(table)) == {0: 2, 1: 8}


def test_unlabelled_questions_split_inside_only_when_both_classes_could_reach_five():
    assert list(Counter(row.question for row in held_out(rows(5, {None: 9}))).values()) == [9]
    assert list(Counter(row.question for row in held_out(rows(5, {None: 10}))).values()) == [2] * 5


def test_the_seed_decides_and_the_order_of_rows_does_not():
    table = rows(10, {0: 5, 1: 5}) + rows(30, {0: 1})[10:]
    assert set(held_out(table)) == set(held_out(table[::-1])) != set(held_out(table, seed=1))


def test_later_responses_follow_a_whole_question():
    first = rows(10, {0: 1, 1: 1})
    stored = [row._replace(split=side) for row, side in zip(first, assign(first, 0), strict=True)]
    counts = Counter(row.question for row in held_out(stored + rows(10, {0: 9, 1: 9})))
    assert counts == {row.question: 20 for row in held_out(first)}


def test_a_users_training_rows_do_not_push_new_questions_to_the_test_side():
    table = rows(100, {0: 1}, "train") + rows(110, {0: 1})[100:]
    assert len(held_out(table)) == 3
