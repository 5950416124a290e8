-- A project of format 1 keeps the published routes, and is told once of the other rules. Format 2
-- noted the opposite: that it had been told.
INSERT INTO meta SELECT 'tell of objects', 'yes' FROM meta
WHERE name = 'agreement' AND NOT EXISTS (SELECT 1 FROM meta WHERE name = 'told of objects');
DELETE FROM meta WHERE name = 'told of objects';
