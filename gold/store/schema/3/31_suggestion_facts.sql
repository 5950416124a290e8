-- A row holds one image's tables of `metrics.suggestions.facts`, for the suggestion model. Like the
-- index of questions, it is rebuilt whenever the image is settled.
CREATE TABLE suggestion_facts (
    key TEXT PRIMARY KEY,
    accepted INTEGER NOT NULL,  -- its questions that are settled by their suggestion
    promoted INTEGER NOT NULL,  -- its answered doubts that lay beyond the limit at first
    names TEXT NOT NULL,        -- each question's ID and the digest of its candidates
    raters BLOB, labels BLOB, questions BLOB, candidates BLOB, backers BLOB, votes BLOB,
    clashes BLOB, options BLOB, kept BLOB
);
CREATE INDEX suggestion_facts_counted ON suggestion_facts (accepted, promoted)
WHERE accepted OR promoted;

-- This counts the images whose facts have changed, which says when a refit is due.
INSERT INTO meta VALUES ('facts changed', 0);
CREATE TRIGGER suggestion_facts_out AFTER DELETE ON suggestion_facts BEGIN
    UPDATE meta SET value = value + 1 WHERE name = 'facts changed';
END;

-- A refit moves questions between groups and stages.
CREATE TRIGGER question_moved AFTER UPDATE OF stage, lean ON questions
WHEN (new.stage, new.lean) != (old.stage, old.lean) BEGIN
    UPDATE question_counts SET questions = questions - 1
    WHERE (label, lean, yes_or_no, stage) = (old.label, old.lean, old.yes_or_no, old.stage);
    INSERT INTO question_counts VALUES (new.label, new.lean, new.yes_or_no, new.stage, 1)
    ON CONFLICT DO UPDATE SET questions = questions + 1;
END;

-- `finish` passes over an image that is in an editor, but not one whose questions are handed out.
ALTER TABLE holds ADD COLUMN for_questions INTEGER NOT NULL DEFAULT 0;

INSERT OR IGNORE INTO stale (key) SELECT key FROM cases;
