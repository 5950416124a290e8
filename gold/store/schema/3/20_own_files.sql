-- The project itself put these files in archives/ and uploads/. No other file there
-- is ever deleted. Paths are hashed, so that no row names an image that was removed.
CREATE TABLE own_files (path_hash BLOB PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;

-- Earlier formats kept no such record. It is made once, from what can be proved.
INSERT INTO meta SELECT 'own files unrecorded', 'yes' FROM pragma_user_version WHERE user_version;

-- This lists each image's earlier pictures, so that `remove` finds their copies.
CREATE TABLE former_pictures (
    key TEXT NOT NULL, path TEXT NOT NULL, pixels TEXT NOT NULL, PRIMARY KEY (key, path, pixels)
) WITHOUT ROWID;
INSERT OR IGNORE INTO former_pictures SELECT key, '', pixels FROM known_pixels;
CREATE TRIGGER picture_replaced AFTER UPDATE OF path, pixels ON pictures
WHEN old.path != new.path OR old.pixels != new.pixels BEGIN
    INSERT INTO former_pictures VALUES (old.key, old.path, coalesce(old.pixels, ''))
    ON CONFLICT DO NOTHING;
END;
