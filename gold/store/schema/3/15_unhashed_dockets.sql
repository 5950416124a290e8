-- Until a project has a ballot, a docket's picture is not hashed, so its fingerprint is not known.
CREATE INDEX verdicts_unhashed ON verdicts (key) WHERE fingerprint IS NULL AND shown IS NOT NULL;
