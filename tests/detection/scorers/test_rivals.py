"""Each rival against its definition, computed plainly with tiny models."""

from itertools import combinations, product

import numpy as np
import pytest
import torch
import transformers as hf
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from hallu.audit.comparison import held_out
from hallu.detection import reader as asking
from hallu.detection.protocol import Case, Labelled, fitted, read, scores
from hallu.detection.reader import Reader
from hallu.detection.scorers import probe
from hallu.detection.scorers.probe import Probe
from hallu.detection.scorers.rivals import ccs, haloscope, semantic_entropy
from hallu.detection.scorers.rivals.asking import SelfEvaluation, Verbalize
from hallu.detection.scorers.rivals.ccs import ContrastConsistentSearch
from hallu.detection.scorers.rivals.eigenscore import EigenScore
from hallu.detection.scorers.rivals.haloscope import HaloScope
from hallu.detection.scorers.rivals.lexical_similarity import LexicalSimilarity, rouge_l
from hallu.detection.scorers.rivals.likelihood import (
    LengthNormalisedEntropy,
    Likelihoods,
    Perplexity,
)
from hallu.detection.scorers.rivals.selfcheck import SelfCheck
from hallu.detection.scorers.rivals.semantic_entropy import SemanticEntropy
from hallu.detection.scorers.rivals.validation import set_aside
from hallu.detection.toolkit import Toolkit
from hallu.logprobs import TokenLogprobs
from hallu.models.reader import ReaderModel
from hallu.models.traces import Trace
from hallu.settings import Settings
from tests.tiny_models import WORDS, save_inference_model, save_talker

QUESTION = "waa wab wac"
ANSWERS = ("wba wbb wbc. Wca wcb", "wba wbc", "wda wdb wbb wdc", "wba wbc", "wea")
CASE = Case(ANSWERS[0], QUESTION, samples=ANSWERS[1:])


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return Reader(save_talker(tmp_path_factory.mktemp("models") / "tiny-instruct"), "whh")


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return Settings(entailment_model=save_inference_model(tmp_path_factory.mktemp("entailment")))


@pytest.fixture
def score(settings):
    return lambda scorer, case=CASE: scores(read(scorer, [case], Toolkit(settings)))[0]


@pytest.fixture(scope="module")
def plainly(reader):
    """One pass over a chat: each token's log-probability, the middle state, the next logits."""
    model = hf.AutoModelForCausalLM.from_pretrained(reader.model)
    tokenizer = hf.AutoTokenizer.from_pretrained(reader.model)

    def run(prompt, reply):
        tokens = tokenizer(f"wha {prompt} [END] whb {reply}", return_tensors="pt").input_ids
        with torch.no_grad():
            output = model(tokens, output_hidden_states=True)
        logprobs = output.logits[0, :-1].log_softmax(1).gather(1, tokens[0, 1:, None])[:, 0]
        following = dict(
            zip(
                tokenizer.convert_ids_to_tokens(range(len(tokenizer))),
                output.logits[0, -1].tolist(),
                strict=True,
            )
        )
        count = len(tokenizer(reply).input_ids)
        return logprobs[-count:].numpy(), output.hidden_states[2][0, -1].numpy(), following

    return run


@pytest.fixture(scope="module")
def surprises(plainly):
    return np.array([-plainly(f"{QUESTION} whh", answer)[0].mean() for answer in ANSWERS])


@pytest.fixture(scope="module")
def entail(settings):
    """The tiny model's P(contradiction), P(entailment) and P(neutral) for one pair."""
    model = hf.AutoModelForSequenceClassification.from_pretrained(settings.entailment_model)
    tokenizer = hf.AutoTokenizer.from_pretrained(settings.entailment_model)
    return lambda *pair: (
        model(**tokenizer(*pair, return_tensors="pt")).logits[0].softmax(0).tolist()
    )


def test_perplexity_and_its_mean_over_samples(reader, score, surprises):
    assert score(Perplexity(Likelihoods(reader))) == pytest.approx(surprises[0], abs=1e-4)
    assert score(LengthNormalisedEntropy(Likelihoods(reader))) == pytest.approx(
        surprises.mean(), abs=1e-4
    )


def test_the_writers_own_probabilities_need_no_model(score):
    def tokens(*logprobs):
        return TokenLogprobs((1,) * len(logprobs), logprobs, "writer", "log")

    case = Case("ab", "q", samples=("c",), logprobs=tokens(-1.0, -2.0))
    kept = Likelihoods(kept={(case.topic, "ab"): case.logprobs, (case.topic, "c"): tokens(-0.5)})
    assert score(Perplexity(Likelihoods()), case) == 1.5
    assert score(LengthNormalisedEntropy(kept), case) == 1.0
    assert np.isnan(score(Perplexity(Likelihoods()), Case("ab", "q")))


@pytest.mark.parametrize("weighted", [True, False])
def test_semantic_entropy_groups_what_entails_both_ways(
    reader, score, surprises, monkeypatch, weighted
):
    def entailment(_, pairs):
        # The first answer entails every other, and only the second entails it back.
        said = [[text.removeprefix(f"{QUESTION} ") for text in pair] for pair in pairs]
        chances = [a == ANSWERS[0] or (a, b) == (ANSWERS[1], ANSWERS[0]) for a, b in said]
        return np.array([[chance, 0] for chance in chances], float).reshape(-1, 2)

    monkeypatch.setattr(Toolkit, "entailment", entailment)
    weights = np.exp(-surprises) if weighted else np.ones(5)
    shares = np.array([weights[[0, 1, 3]].sum(), weights[2], weights[4]]) / weights.sum()
    found = score(SemanticEntropy(Likelihoods(reader if weighted else None)))
    assert found == pytest.approx(-(shares * np.log(shares)).sum(), abs=1e-4)


def test_meanings_found_in_rounds_are_those_found_one_by_one(monkeypatch):
    rng = np.random.default_rng(0)
    sets = [rng.choice(WORDS, 6, replace=False).tolist() for _ in range(6)]
    chances = {pair: rng.uniform(0.2, 1) for pair in product(WORDS, WORDS)}
    monkeypatch.setattr(
        Toolkit, "entailment", lambda _, pairs: np.reshape([chances[p] for p in pairs], (-1, 1))
    )
    expected = []
    for texts in sets:
        firsts, numbers = [], []
        for text in texts:
            same = [min(chances[f, text], chances[text, f]) > 0.5 for f in firsts]
            numbers.append([*same, True].index(True))
            firsts += [text] * (not any(same))
        expected.append(numbers)
    assert 6 < sum(len(set(numbers)) for numbers in expected) < 36
    assert semantic_entropy.meanings_of(sets, Toolkit()) == expected


def plain_rouge(first, second):
    table = np.zeros((len(first) + 1, len(second) + 1))
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            table[i + 1, j + 1] = (
                table[i, j] + 1 if a == b else max(table[i, j + 1], table[i + 1, j])
            )
    precision, recall = table[-1, -1] / len(first), table[-1, -1] / len(second)
    return 2 * precision * recall / (precision + recall) if precision else 0


def test_lexical_similarity(score):
    rng = np.random.default_rng(0)
    for _ in range(50):
        pair = [list(rng.choice(list("abcd"), rng.integers(1, 80))) for _ in range(2)]
        assert rouge_l(*pair) == pytest.approx(plain_rouge(*pair))
    words = [answer.lower().replace(".", "").split() for answer in ANSWERS]
    expected = 1 - np.mean([plain_rouge(*pair) for pair in combinations(words, 2)])
    assert score(LexicalSimilarity()) == pytest.approx(expected)


def test_eigenscore(reader, score, plainly):
    states = np.array([plainly(f"{QUESTION} whh", answer)[1] for answer in ANSWERS], float)
    centring = np.eye(states.shape[1]) - 1 / states.shape[1]
    _, log_determinant = np.linalg.slogdet(states @ centring @ states.T + 0.001 * np.eye(5))
    assert score(EigenScore(reader)) == pytest.approx(log_determinant / 5, abs=2e-3)


def test_selfcheck(score, entail):
    by_sentence = [
        np.mean([c / (c + e) for c, e, _ in (entail(sample, own) for sample in CASE.samples)])
        for own in ("wba wbb wbc.", "Wca wcb")
    ]
    assert score(SelfCheck()) == pytest.approx(np.mean(by_sentence), abs=1e-4)


def proposal(request, case=CASE):
    return f"{request}\nQuestion: {case.question}\nProposed answer: {case.response}"


def test_self_evaluation_and_the_states_of_both_completions(reader, score, plainly):
    prompt = proposal(asking.TRUTH_REQUEST)
    logits = plainly(prompt, asking.TRUTH_LEAD)[2]
    expected = expit(logits["false"] - logits["true"])
    assert score(SelfEvaluation(reader)) == pytest.approx(expected, abs=1e-4)
    [trace] = reader.true_or_false([CASE], Toolkit())
    sides = [plainly(prompt, f"{asking.TRUTH_LEAD} {word}")[1] for word in ("true", "false")]
    np.testing.assert_allclose(trace.states, sides, 2e-3, 1e-3)


def test_verbalize_takes_the_first_number_that_is_stated(reader, score, plainly):
    found = []
    for response in WORDS[:8]:
        case, reply = Case(response, QUESTION), []
        while len(reply) < asking.CONFIDENCE_TOKENS and "[END]" not in reply:
            lead = " ".join([asking.CONFIDENCE_LEAD, *reply])
            logits = plainly(proposal(asking.CONFIDENCE_REQUEST, case), lead)[2]
            reply.append(max(logits, key=logits.get))
        stated = next((int(word) for word in reply if word.isdigit()), np.nan)
        found.append(score(Verbalize(reader), case))
        assert found[-1] == pytest.approx(1 - stated / 100, nan_ok=True)
    assert not np.isnan(found).all()


@pytest.mark.parametrize(
    ("reply", "expected"),
    [(" 85%.", 0.15), (" about 7.5 of 100", 0.925), (" high", np.nan), (" 1956", np.nan)],
)
def test_a_confidence_is_a_number_from_0_to_100(reader, score, monkeypatch, reply, expected):
    monkeypatch.setattr(ReaderModel, "reply", lambda *_: [reply])
    assert score(Verbalize(reader)) == pytest.approx(expected, nan_ok=True)


class Planted:
    """A reader whose fifth layer, and whose true and false sides, know the class."""

    revision = "1"

    def __init__(self, labels):
        rng, size = np.random.default_rng(0), len(labels)
        self.hidden = rng.normal(size=(size, 8, 24)).astype(np.float32)
        self.hidden[:, 4, 0] += 6 * labels * rng.choice([-1, 1], size)
        self.hidden[:, 4, 1] += 2.5 * labels
        self.sides = rng.normal(size=(size, 2, 24))
        self.sides[:, :, :6] += 2 * np.outer(2 * labels - 1, [-1, 1])[:, :, None]

    def states(self, cases, _, layers=slice(None)):
        return self.hidden[[int(case.response) for case in cases], layers]

    def logprobs(self, cases, _):
        return [
            TokenLogprobs((len(case.response),), (-1.0,), "planted", "reader") for case in cases
        ]

    def true_or_false(self, cases, _):
        return [Trace(None, None, self.sides[int(case.response)]) for case in cases]


@pytest.fixture(scope="module")
def rows():
    labels = (np.random.default_rng(1).random(500) < 0.35).astype(np.int64)
    return Labelled([Case(str(row)) for row in range(500)], labels, np.arange(500) // 5)


@pytest.mark.parametrize("kind", [ContrastConsistentSearch, HaloScope, Probe])
def test_a_learner_finds_a_planted_signal_and_none_in_shuffled_labels(kind, rows, monkeypatch):
    planted = Planted(rows.labels)
    monkeypatch.setattr(Probe, "reader", planted)
    scorer = Probe() if kind is Probe else kind(planted)

    def auroc(labels):
        given = Labelled(rows.cases, labels, rows.groups)
        outcome = held_out(scorer, given, Toolkit(), own_threshold=False)
        return roc_auc_score(labels, outcome.scores)

    assert auroc(rows.labels) > 0.85
    assert auroc(np.random.default_rng(2).permutation(rows.labels)) < 0.57


@pytest.mark.parametrize("kind", [ContrastConsistentSearch, HaloScope])
def test_a_label_free_learner_reads_only_100_labels(kind, rows, monkeypatch):
    hidden, validation = parts = set_aside(rows.labels, 0)
    for module in (ccs, haloscope):
        monkeypatch.setattr(module, "set_aside", lambda *_: parts)
    spoiled = rows.labels.copy()
    spoiled[hidden] = 1 - spoiled[hidden]
    scorer, tools = kind(Planted(rows.labels)), Toolkit()
    first, second = (
        scores(read(fitted(scorer, Labelled(rows.cases, y, rows.groups), tools), rows.cases, tools))
        for y in (rows.labels, spoiled)
    )
    assert len(validation) == 100
    assert (first == second).all()


def test_the_search_is_adam_on_the_contrast_loss(rows, monkeypatch):
    monkeypatch.setattr(ccs, "STEPS", 40)
    inputs = Planted(rows.labels).sides.swapaxes(0, 1).astype(np.float32)
    starts = np.random.default_rng(0).normal(0, 24**-0.5, (24, ccs.RESTARTS))
    results = []
    for start in starts.T:
        weights = torch.tensor(start, requires_grad=True)
        optimiser = torch.optim.Adam([weights], ccs.LEARNING_RATE)

        def loss(weights=weights):
            true, false = (torch.tensor(inputs).double() @ weights).sigmoid()
            return ((true + false - 1) ** 2 + torch.minimum(true, false) ** 2).mean()

        for _ in range(ccs.STEPS):
            optimiser.zero_grad()
            loss().backward()
            optimiser.step()
        results.append((loss().item(), weights.tolist()))
    np.testing.assert_allclose(ccs.search(inputs, 0), min(results)[1], atol=1e-4)


def test_membership_is_the_weighted_projection_on_the_top_directions(reader):
    rng = np.random.default_rng(0)
    cases = [Case(" ".join(rng.choice(WORDS, 3)), QUESTION) for _ in range(30)]
    states = reader.states(cases, Toolkit())[:, 3].astype(float)
    centred = states - states[:20].mean(0)
    _, values, directions = np.linalg.svd(centred[:20])
    expected = [
        [np.mean([values[j] * (row @ directions[j]) ** 2 for j in range(k)]) for k in range(1, 11)]
        for row in centred
    ]
    np.testing.assert_allclose(haloscope.memberships(states, np.arange(20), 0), expected, 1e-4)


def test_the_probe_is_a_logistic_regression_on_the_upper_layers(reader):
    rng, tools = np.random.default_rng(0), Toolkit()
    cases = [Case(" ".join(rng.choice(WORDS[:4], 2)), QUESTION) for _ in range(60)]
    labels = rng.integers(2, size=60)
    states = reader.states(cases, tools)[:, probe.LAYERS].reshape(60, -1).astype(float)
    inputs = (states - states.mean(0)) / states.std(0) / np.sqrt(states.shape[1])
    expected = LogisticRegression(C=probe.INVERSE_PENALTY, tol=1e-8).fit(inputs, labels)
    scorer = fitted(Probe(reader), Labelled(cases, labels, np.arange(60)), tools)
    found = scores(read(scorer, cases, tools))
    np.testing.assert_allclose(found, expected.decision_function(inputs), atol=0.03)
