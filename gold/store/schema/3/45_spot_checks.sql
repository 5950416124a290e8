DROP TABLE disputes;

-- A row sums up one image's decisions of one kind. Spot checks are drawn from these rows, and gold
-- boxes are counted from them. A row keeps its stratum (kind, wave, disputed) while it exists.
CREATE TABLE decisions (
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    wave INTEGER NOT NULL,      -- decisions that come after a check was answered start a new wave
    disputed INTEGER NOT NULL,  -- whether the image was short of gold when the row was added
    gold INTEGER NOT NULL,
    boxes INTEGER NOT NULL,     -- the boxes and the drops that no person has seen
    drops INTEGER NOT NULL,
    members INTEGER NOT NULL,   -- the decisions that can be drawn
    seen INTEGER NOT NULL,      -- those of them that a person has seen since, and their errors
    errors INTEGER NOT NULL,
    checksum INTEGER NOT NULL,  -- of the image's gold boxes, on one of its rows
    draws BLOB NOT NULL,        -- eight bytes for each member, the lowest first
    PRIMARY KEY (key, kind)
) WITHOUT ROWID;
CREATE INDEX decisions_by_draw ON decisions (kind, wave, disputed, substr(draws, 1, 8))
WHERE members > 0;

CREATE TABLE decision_counts (
    kind TEXT, wave INTEGER, disputed INTEGER, gold INTEGER,
    boxes INTEGER, drops INTEGER, members INTEGER, seen INTEGER, errors INTEGER, checksum INTEGER,
    PRIMARY KEY (kind, wave, disputed, gold)
) WITHOUT ROWID;
CREATE TRIGGER decisions_in AFTER INSERT ON decisions BEGIN
    INSERT INTO decision_counts VALUES (
        new.kind, new.wave, new.disputed, new.gold,
        new.boxes, new.drops, new.members, new.seen, new.errors, new.checksum
    ) ON CONFLICT DO UPDATE SET
        boxes = boxes + new.boxes, drops = drops + new.drops, members = members + new.members,
        seen = seen + new.seen, errors = errors + new.errors, checksum = checksum + new.checksum;
END;
CREATE TRIGGER decisions_out AFTER DELETE ON decisions BEGIN
    UPDATE decision_counts SET
        boxes = boxes - old.boxes, drops = drops - old.drops, members = members - old.members,
        seen = seen - old.seen, errors = errors - old.errors, checksum = checksum - old.checksum
    WHERE (kind, wave, disputed, gold) = (old.kind, old.wave, old.disputed, old.gold);
    DELETE FROM meta WHERE name = 'spot checks drawn';
END;

-- These decisions were drawn. An answered check stays when its decision goes, since it may
-- come back, but it counts only while it is `live`.
CREATE TABLE spot_checks (
    key TEXT NOT NULL,
    kind TEXT,                  -- this and `draw` are null until a check of format 2 is found again
    draw BLOB,
    id TEXT NOT NULL,
    label TEXT NOT NULL DEFAULT '',
    yes_or_no INTEGER NOT NULL DEFAULT 0,
    wrong INTEGER,              -- null until it is answered
    seats TEXT NOT NULL DEFAULT '{}',  -- JSON: whether each seat that took a side was wrong
    live INTEGER NOT NULL DEFAULT 0,
    outdated INTEGER NOT NULL DEFAULT 1,
    UNIQUE (key, kind, draw)
);
INSERT INTO spot_checks (key, id)
SELECT DISTINCT key, question FROM answers WHERE spot_check AND undone_at IS NULL;

-- These judges failed their spot checks. They are known by a digest of their seats.
CREATE TABLE failed_judges (
    seats TEXT PRIMARY KEY,
    checked INTEGER NOT NULL,
    errors INTEGER NOT NULL,
    undone INTEGER NOT NULL     -- how many answers to the judges' checks had been undone by then
) WITHOUT ROWID;

-- Every image is settled again, which fills `decisions`.
INSERT OR IGNORE INTO stale (key) SELECT key FROM cases;
