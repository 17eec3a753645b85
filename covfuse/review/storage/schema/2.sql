-- From format 1 to format 2: teaching, replaced links, and what the lead has seen of the model.
ALTER TABLE settings ADD COLUMN grouping_notes TEXT NOT NULL DEFAULT '[]';
ALTER TABLE cases ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

CREATE TABLE replaced_links (
    secret TEXT NOT NULL UNIQUE
);

CREATE TABLE unblindings (
    "case" INTEGER
);

CREATE TABLE lessons (
    "case" INTEGER PRIMARY KEY ON CONFLICT REPLACE REFERENCES cases ON DELETE CASCADE,
    diagnosis TEXT NOT NULL,
    note TEXT NOT NULL,
    mark TEXT NOT NULL
);

CREATE TABLE replays (
    id INTEGER PRIMARY KEY,
    reader INTEGER NOT NULL REFERENCES readers,
    "case" INTEGER NOT NULL REFERENCES cases,
    answer TEXT NOT NULL,
    at TEXT NOT NULL
);

CREATE TRIGGER unblindings_keep BEFORE UPDATE ON unblindings BEGIN SELECT RAISE(ABORT, 'locked'); END;
CREATE TRIGGER unblindings_stay BEFORE DELETE ON unblindings BEGIN SELECT RAISE(ABORT, 'locked'); END;
CREATE TRIGGER replays_keep BEFORE UPDATE ON replays BEGIN SELECT RAISE(ABORT, 'locked'); END;
CREATE TRIGGER replays_stay BEFORE DELETE ON replays BEGIN SELECT RAISE(ABORT, 'locked'); END;
