-- The version that wrote format 1 could run a model with an empty tokenizer, and its outputs do not
-- say whether it did. So only the results that came in its bundled studies are trusted. They are
-- known by when they were computed.
UPDATE results SET fingerprint = 'spoiled'
WHERE computed_at NOT IN (
    '2026-12-25 19:27:03.810968', '2026-12-25 19:27:47.727964', '2026-12-25 19:54:07.893354',
    '2026-12-25 19:54:40.100025', '2026-12-25 19:59:41.038086',
    '2026-12-25 20:08:42.249075', '2026-12-25 20:08:57.465791', '2026-12-25 20:40:35.976041',
    '2026-12-25 21:06:05.351121', '2026-12-25 21:08:27.937833'
) OR (kind IN ('grid', 'selection') AND study_id IN (SELECT study_id FROM grid_additions));

CREATE TEMPORARY TABLE sound_grids AS
SELECT study_id FROM results WHERE kind = 'grid' AND fingerprint <> 'spoiled';

UPDATE cells SET fingerprint = 'spoiled' WHERE study_id NOT IN (FROM sound_grids);
DELETE FROM keywords WHERE study_id NOT IN (FROM sound_grids);
-- A recipe now names its model's revision.
UPDATE keywords SET recipe = replace(
    recipe, 'all-MiniLM-L6-v2 ', 'all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41 '
);
DROP TABLE sound_grids;

-- No bundled study came with any of these.
DELETE FROM embeddings;
DELETE FROM entailments;
DELETE FROM distances;

INSERT INTO meta SELECT DISTINCT 'repair', 'unannounced' FROM results WHERE fingerprint = 'spoiled';

-- What each bundled study held when it was given, to tell whether the user has changed it.
INSERT INTO meta VALUES
    ('contents facts', '2026-12-25 18:50:26.055192 6e2724e543921604a3f09bcb5b9e3233 2400 2400 0'),
    ('contents cutoff', '2026-12-25 18:50:25.118492 3843eba8cc5d0349aef42e201e8e54f9 2560 2560 0');
