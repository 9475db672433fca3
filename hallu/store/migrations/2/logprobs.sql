-- The writer's own log-probability of each token of a response. The tokens tile the response, and
-- `lengths` are in characters. They cannot be computed again, so they are kept like responses.
CREATE TABLE token_logprobs (
    study_id INTEGER NOT NULL,
    response_id INTEGER NOT NULL,
    lengths INTEGER[] NOT NULL,
    logprobs FLOAT[] NOT NULL,
    model VARCHAR,
    origin VARCHAR NOT NULL
);
