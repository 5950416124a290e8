-- These give the history's number for the import that last changed each annotation, and the
-- annotation's place in it. Of one person's two annotations of an image, the later counts.
ALTER TABLE origins ADD COLUMN import_number INTEGER NOT NULL DEFAULT 0;
ALTER TABLE origins ADD COLUMN turn INTEGER NOT NULL DEFAULT 0;
-- Earlier formats show only the order in which the paths were last imported.
UPDATE origins SET turn = sources.rowid FROM sources WHERE sources.path = origins.path;

-- The paths of each import are kept apart from the history, since they may name people.
CREATE TABLE import_paths (number INTEGER NOT NULL, path TEXT NOT NULL, PRIMARY KEY (number, path));

-- This keeps the case as its files gave it, for each image on which a renamed rater has worked.
CREATE TABLE cases_as_imported (key TEXT PRIMARY KEY, body BLOB NOT NULL);

-- These images have been exported as tasks for another rater.
CREATE TABLE rework_tasks (key TEXT PRIMARY KEY) WITHOUT ROWID;
-- Earlier formats kept no such record, and any image that their raters disputed may be out as a task.
INSERT INTO rework_tasks
SELECT key FROM verdicts WHERE method_id = 'GT-007' AND NOT instr(reasons, 'too_few_annotations');
