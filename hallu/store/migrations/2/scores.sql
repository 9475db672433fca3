-- Any scorer's score has a place in `scorers`, a JSON object by name. `spans` is a JSON list.
ALTER TABLE scores RENAME TO scores_1;
CREATE TABLE scores (
    study_id INTEGER NOT NULL,
    response_id INTEGER NOT NULL,
    score DOUBLE,
    probability DOUBLE,
    verdict VARCHAR NOT NULL,
    reason VARCHAR NOT NULL,
    scorers JSON,
    spans JSON,
    keywords VARCHAR[] NOT NULL,
    nearest INTEGER[] NOT NULL,
    x FLOAT,
    y FLOAT
);
INSERT INTO scores BY NAME
SELECT * EXCLUDE (consistency, grounding),
       json_merge_patch('{}', json_object('consistency', consistency, 'grounding', grounding)) AS scorers
FROM scores_1;
DROP TABLE scores_1;
