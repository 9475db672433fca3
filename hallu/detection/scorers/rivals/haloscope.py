"""HaloScope: hallucinations stand out along the main directions of unlabelled hidden states."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.utils.extmath import randomized_svd

from hallu.arrays import Floats, Ints, Singles
from hallu.detection.protocol import Case, Labelled, Reading, State
from hallu.detection.reader import Reader
from hallu.detection.scorers.rivals.validation import lean, set_aside
from hallu.detection.toolkit import Toolkit

MAX_DIRECTIONS = 10
# The shares of the unlabelled responses that are tried as pseudo-labelled hallucinations.
SHARES = (0.2, 0.35, 0.5, 0.65, 0.8)
HIDDEN_UNITS = 128
# In steps, since a few epochs of a small study would leave the network untrained.
STEPS = 200
BATCH = 128


class HaloScope:
    """Its layer, k, sign and threshold are chosen on 100 validation labels. It sees no others."""

    name = "haloscope"
    version = 1
    evidence = ()

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.state: State = {}

    def fit(self, training: Labelled, tools: Toolkit) -> None:
        seed = tools.settings.seed
        states = self.reader.states(training.cases, tools)
        hidden, validation = set_aside(training.labels, seed)
        labels = training.labels[validation]
        found = np.stack([memberships(own, hidden, seed) for own in states.swapaxes(0, 1)], 1)
        leans = lean(found[validation].reshape(len(labels), -1), labels).reshape(found.shape[1:])
        layer, k = np.unravel_index(np.abs(leans).argmax(), leans.shape)
        membership = found[hidden, layer, k] * (1 if leans[layer, k] >= 0 else -1)
        place = membership.argsort(kind="stable").argsort()
        pseudo_labels = (place >= np.ceil((1 - share) * (len(place) - 1)) for share in SHARES)
        networks = [_trained(states[hidden, layer], pseudo, seed) for pseudo in pseudo_labels]
        outputs = np.column_stack([_output(n, states[validation, layer]) for n in networks])
        self.state = networks[int(lean(outputs, labels).argmax())] | {"layer": int(layer)}

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        states = self.reader.states(cases, tools)[:, self.state["layer"]]
        return [Reading(float(score)) for score in _output(self.state, states)]


def memberships(states: Singles, unlabelled: Ints, seed: int) -> Floats:
    """Shape (rows, k): the mean of σ·projection² over the unlabelled rows' top k directions."""
    centred = states.astype(np.float64) - states[unlabelled].mean(0, dtype=np.float64)
    _, values, directions = randomized_svd(centred[unlabelled], MAX_DIRECTIONS, random_state=seed)
    weighted = values * (centred @ directions.T) ** 2
    return np.asarray(weighted.cumsum(1) / np.arange(1, len(values) + 1))


def _trained(states: Singles, pseudo_labels: Ints, seed: int) -> State:
    states = states.astype(np.float32)
    centre, spread = states.mean(0), states.std(0) + 1e-6
    batch = min(BATCH, len(states))
    epochs = max(1, STEPS * batch // len(states))
    network = MLPClassifier(
        (HIDDEN_UNITS,), alpha=0.1, batch_size=batch, max_iter=epochs, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((states - centre) / spread, pseudo_labels)
    first = network.coefs_[0] / spread[:, None]
    bias = network.intercepts_[0] - centre @ first
    raw = np.maximum(states @ first + bias, 0) @ network.coefs_[1][:, 0]
    # Folds choose different thresholds; standardised, their scores can be ranked together.
    scale = float(raw.std()) + 1e-6
    second, offset = network.coefs_[1][:, 0] / scale, -float(raw.mean()) / scale
    return {"first": first, "bias": bias, "second": second, "offset": offset}


def _output(network: State, states: Singles) -> Floats:
    units = np.maximum(states.astype(np.float32) @ network["first"] + network["bias"], 0)
    return np.asarray(units @ network["second"] + network["offset"], np.float64)
