-- What `finish` accepted: one `council.objects.suggestions.AcceptedSuggestion` for each question.
CREATE TABLE accepted_suggestions (
    key TEXT NOT NULL,
    question TEXT NOT NULL,
    among TEXT NOT NULL,
    kept TEXT NOT NULL,  -- positions among the candidates, with spaces between them
    chance REAL NOT NULL,
    PRIMARY KEY (key, question)
) WITHOUT ROWID;
