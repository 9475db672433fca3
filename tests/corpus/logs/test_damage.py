import copy
import random
from contextlib import suppress

from hallu.errors import HalluError
from tests.corpus.logs import test_chats, test_evaluations, test_traces

LOGS = [
    *([record] * 2 for record in test_chats.SPELLINGS.values()),
    [{"custom_id": "c", "response": {"body": test_chats.completion(test_chats.REPLY)}}] * 2,
    [test_evaluations.result("Yes.", {"query": "Is it?"})] * 2,
    [test_evaluations.CASE | {"metricsData": [{"name": "m"}], "toolsCalled": [{}]}] * 2,
    [test_evaluations.SAMPLE, {"user_input": test_evaluations.TURNS}],
    test_traces.RAG,
    test_traces.SPANS,
]
ODD = [None, 0, True, "", "{", "[]", [], {}, [None], [[1]], [{}], {"type": []}, {"0": {"role": 1}}]


def places(value):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def test_a_field_of_the_wrong_type_never_causes_a_traceback(imported):
    draw = random.Random(0)
    read = 0
    for log in LOGS * 20:
        log = copy.deepcopy(log)
        for holder, key in draw.sample([place for each in log for place in places(each)], 2):
            holder[key] = copy.deepcopy(draw.choice(ODD))
        with suppress(HalluError):
            read += bool(imported(log))
    assert read > len(LOGS) * 10
