-- A context's passages are joined by blank lines. Their lengths, in characters, take it apart.
ALTER TABLE responses ADD COLUMN passage_lengths JSON;

CREATE OR REPLACE VIEW labelled_responses AS
SELECT r.*, l.label, l.origin AS label_origin, l.drawn AS label_drawn
FROM responses r
LEFT JOIN (
    SELECT study_id, response_id, arg_max_null(label, version) AS label,
           arg_max_null(origin, version) AS origin, arg_max_null(drawn, version) AS drawn
    FROM labels GROUP BY ALL
) l USING (study_id, response_id);
