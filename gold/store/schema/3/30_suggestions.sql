-- Each row is a `council.objects.suggestions.AcceptedSuggestion` that `finish` gave a question.
CREATE TABLE accepted_suggestions (
    key TEXT NOT NULL,
    question TEXT NOT NULL,
    among TEXT NOT NULL,
    kept TEXT NOT NULL,  -- positions among the candidates, with spaces between them
    chance REAL NOT NULL,
    PRIMARY KEY (key, question)
) WITHOUT ROWID;
