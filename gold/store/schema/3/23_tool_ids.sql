-- This keeps the ID that told each image from others of its name in the tool that it came from, such
-- as a Zooniverse subject. `name` is its name there. A later file's namesake is then another image.
CREATE TABLE tool_ids (
    format TEXT, name TEXT, id TEXT, key TEXT NOT NULL, PRIMARY KEY (format, name, id)
) WITHOUT ROWID;
