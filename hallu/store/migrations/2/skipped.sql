-- Samples of a study's plan that a server would not give. A row goes once its sample is stored.
-- `writer` is an index into the plan's writers.
CREATE TABLE skipped_samples (
    study_id INTEGER NOT NULL,
    writer INTEGER NOT NULL,
    question VARCHAR NOT NULL,
    sample INTEGER NOT NULL,
    reason VARCHAR NOT NULL
);
