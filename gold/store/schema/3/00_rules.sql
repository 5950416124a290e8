-- This keeps each image's result under rules version 2, until the user is told what changed.
CREATE TABLE earlier_verdicts (
    key TEXT PRIMARY KEY, method_id TEXT, ballots INTEGER, answers INTEGER, boxes TEXT
) WITHOUT ROWID;
INSERT INTO earlier_verdicts
SELECT key, method_id, ballots, answers, json_extract(CAST(records.body AS TEXT), '$.boxes')
FROM verdicts LEFT JOIN records USING (key) WHERE (SELECT user_version FROM pragma_user_version) = 2;

-- These images' answers hold only a question's ID, until their places have been looked for.
CREATE TABLE answers_to_place (key TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO answers_to_place SELECT DISTINCT key FROM answers;

-- An answer that was given with no picture goes with the one that has come since.
INSERT OR IGNORE INTO pixels_to_read SELECT key, 1 FROM answers WHERE pixels IS NULL;
UPDATE answers SET pixels = (SELECT pixels FROM pictures WHERE key = answers.key) WHERE pixels IS NULL;
