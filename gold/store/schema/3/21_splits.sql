-- `split` has dealt with these images. Once a project is split, any other waits for a split.
-- `to_write` is a split that has been chosen, and is not yet in the image's case.
CREATE TABLE placed_images (key TEXT PRIMARY KEY, to_write TEXT) WITHOUT ROWID;
CREATE INDEX splits_to_write ON placed_images (key) WHERE to_write NOTNULL;
INSERT INTO placed_images (key) SELECT key FROM assigned_splits
UNION SELECT key FROM stated_splits WHERE EXISTS (SELECT 1 FROM assigned_splits);

-- These later images link two splits. They are in no export or release until the user decides.
CREATE TABLE held_images (key TEXT PRIMARY KEY) WITHOUT ROWID;

-- This is the file's stamp when it was read, so that `split` need not open it again.
ALTER TABLE thumbnails ADD COLUMN stamp TEXT;
UPDATE thumbnails
SET stamp = (SELECT stamp FROM pictures WHERE key = thumbnails.key AND sha256 = thumbnails.sha256);
