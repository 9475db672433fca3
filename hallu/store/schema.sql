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
