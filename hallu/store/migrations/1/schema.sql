-- Format 1, documented in docs/storage.md. There are no foreign keys: DuckDB cannot delete a
-- parent and its children in one transaction. Every table with a study_id belongs to that study.

CREATE TABLE meta (key VARCHAR NOT NULL, value VARCHAR NOT NULL);

CREATE SEQUENCE study_ids;
CREATE TABLE studies (
    study_id INTEGER NOT NULL DEFAULT nextval('study_ids'),
    name VARCHAR NOT NULL,
    created_at TIMESTAMP NOT NULL,
    settings JSON NOT NULL,
    plan JSON,
    credit VARCHAR
);

CREATE TABLE responses (
    study_id INTEGER NOT NULL,
    response_id INTEGER NOT NULL,
    question VARCHAR,
    response VARCHAR NOT NULL,
    model VARCHAR,
    reference VARCHAR,
    context VARCHAR,
    split VARCHAR NOT NULL,
    split_given BOOLEAN NOT NULL,
    extra JSON,
    source VARCHAR NOT NULL,
    generation JSON
);

CREATE TABLE labels (
    study_id INTEGER NOT NULL,
    response_id INTEGER NOT NULL,
    version INTEGER NOT NULL,
    label TINYINT,
    origin VARCHAR NOT NULL,
    drawn VARCHAR,
    set_at TIMESTAMP NOT NULL
);

CREATE VIEW labelled_responses AS
SELECT r.*, l.label, l.origin AS label_origin, l.drawn AS label_drawn
FROM responses r
LEFT JOIN (
    SELECT study_id, response_id, arg_max_null(label, version) AS label,
           arg_max_null(origin, version) AS origin, arg_max_null(drawn, version) AS drawn
    FROM labels GROUP BY ALL
) l USING (study_id, response_id);

CREATE TABLE embeddings (
    study_id INTEGER NOT NULL,
    recipe VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    vector FLOAT[] NOT NULL
);

CREATE TABLE entailments (
    study_id INTEGER NOT NULL,
    recipe VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    vector FLOAT[] NOT NULL
);

CREATE TABLE keywords (
    study_id INTEGER NOT NULL,
    recipe VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    words VARCHAR[] NOT NULL,
    stems VARCHAR[] NOT NULL,
    cut BOOLEAN NOT NULL
);

-- Values of r or p that the user added to the paper's grid, one a row.
CREATE TABLE grid_additions (study_id INTEGER NOT NULL, r INTEGER, p DOUBLE);

-- Lower triangles: a training response's distances to those before it in its class and block.
-- A class is one block, unless its pairs are sampled.
CREATE TABLE distances (
    study_id INTEGER NOT NULL,
    n INTEGER NOT NULL,
    p DOUBLE NOT NULL,
    label TINYINT NOT NULL,
    block INTEGER NOT NULL,
    place INTEGER NOT NULL,
    response_id INTEGER NOT NULL,
    to_earlier FLOAT[] NOT NULL
);

CREATE VIEW distance_pairs AS
SELECT study_id, n, p, label, earlier.response_id AS response_a, later.response_id AS response_b,
       later.distance
FROM (
    SELECT study_id, n, p, label, block, response_id,
           unnest(range(place)) AS place, unnest(to_earlier) AS distance
    FROM distances
) later
JOIN distances earlier USING (study_id, n, p, label, block, place);

-- A class's KDE: Gaussians of one bandwidth at `points`, with `weights` that add up to 1.
-- A response is scored by its distances to `response_ids`.
CREATE TABLE densities (
    study_id INTEGER NOT NULL,
    r INTEGER NOT NULL,
    n INTEGER NOT NULL,
    p DOUBLE NOT NULL,
    label TINYINT NOT NULL,
    bandwidth DOUBLE NOT NULL,
    points FLOAT[] NOT NULL,
    weights FLOAT[] NOT NULL,
    response_ids INTEGER[] NOT NULL
);

CREATE TABLE cells (
    study_id INTEGER NOT NULL,
    r INTEGER NOT NULL,
    t INTEGER NOT NULL,
    n INTEGER NOT NULL,
    p DOUBLE NOT NULL,
    median_hallucinated DOUBLE NOT NULL,
    median_genuine DOUBLE NOT NULL,
    median_difference DOUBLE NOT NULL,
    kl DOUBLE,
    wilcoxon_p DOUBLE,
    accuracy DOUBLE,
    f1 DOUBLE,
    auroc DOUBLE,
    q1_hallucinated DOUBLE NOT NULL,
    q3_hallucinated DOUBLE NOT NULL,
    q1_genuine DOUBLE NOT NULL,
    q3_genuine DOUBLE NOT NULL,
    whisker_low_hallucinated DOUBLE NOT NULL,
    whisker_high_hallucinated DOUBLE NOT NULL,
    whisker_low_genuine DOUBLE NOT NULL,
    whisker_high_genuine DOUBLE NOT NULL,
    true_positives INTEGER NOT NULL,
    false_positives INTEGER NOT NULL,
    false_negatives INTEGER NOT NULL,
    true_negatives INTEGER NOT NULL,
    sampled BOOLEAN NOT NULL,
    pairs_hallucinated BIGINT NOT NULL,
    pairs_genuine BIGINT NOT NULL,
    fingerprint VARCHAR NOT NULL
);

-- Each cell's test responses, with the label that they had when it was computed.
CREATE TABLE predictions (
    study_id INTEGER NOT NULL,
    r INTEGER NOT NULL,
    n INTEGER NOT NULL,
    p DOUBLE NOT NULL,
    response_id INTEGER NOT NULL,
    label TINYINT NOT NULL,
    margin FLOAT NOT NULL
);

CREATE TABLE scores (
    study_id INTEGER NOT NULL,
    response_id INTEGER NOT NULL,
    score DOUBLE,
    probability DOUBLE,
    verdict VARCHAR NOT NULL,
    reason VARCHAR NOT NULL,
    consistency DOUBLE,
    grounding DOUBLE,
    keywords VARCHAR[] NOT NULL,
    nearest INTEGER[] NOT NULL,
    x FLOAT,
    y FLOAT
);

CREATE TABLE results (
    study_id INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    fingerprint VARCHAR NOT NULL,
    computed_at TIMESTAMP NOT NULL,
    body JSON NOT NULL
);

CREATE TABLE jobs (
    study_id INTEGER NOT NULL,
    command VARCHAR NOT NULL,
    arguments VARCHAR[] NOT NULL,
    state VARCHAR NOT NULL,
    stage VARCHAR,
    done BIGINT NOT NULL,
    total BIGINT NOT NULL,
    rate DOUBLE,
    message VARCHAR,
    updated_at TIMESTAMP NOT NULL
);
