-- This caches the vectors that judges have computed from crops. `remove` erases them by `key`.
CREATE TABLE embeddings (
    key TEXT NOT NULL,
    pixels TEXT NOT NULL,  -- the hash of the picture that was cropped
    name TEXT NOT NULL,    -- what computed it
    box BLOB NOT NULL,     -- four doubles
    vector BLOB NOT NULL,
    UNIQUE (pixels, name, box)
);
CREATE INDEX embeddings_by_key ON embeddings (key);
