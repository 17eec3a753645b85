-- Format 1 of a review session. Each later file is a step from it. records.py explains the columns.
CREATE TABLE settings (
    name TEXT NOT NULL,
    mode TEXT NOT NULL,
    model_version TEXT NOT NULL,
    seed TEXT NOT NULL,
    created TEXT NOT NULL,
    positive_from INTEGER NOT NULL,
    upload_notes TEXT NOT NULL,
    truth_notes TEXT NOT NULL
);

CREATE TABLE cases (
    number INTEGER PRIMARY KEY,
    file TEXT NOT NULL UNIQUE,
    slices INTEGER NOT NULL,
    "rows" INTEGER NOT NULL,
    columns INTEGER NOT NULL,
    is_oriented INTEGER NOT NULL,
    is_whole_series INTEGER NOT NULL,
    kept TEXT NOT NULL,
    source TEXT NOT NULL,
    upload_order INTEGER NOT NULL UNIQUE,
    patient TEXT NOT NULL,
    truth INTEGER,
    verdict TEXT NOT NULL,
    p_covid REAL
);

CREATE TABLE readers (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    has_ended INTEGER NOT NULL
);

CREATE TABLE links (
    reader INTEGER PRIMARY KEY,
    secret TEXT NOT NULL UNIQUE
);

CREATE TABLE reads (
    id INTEGER PRIMARY KEY,
    reader INTEGER NOT NULL REFERENCES readers,
    "case" INTEGER NOT NULL REFERENCES cases,
    phase TEXT NOT NULL,
    answer TEXT NOT NULL,
    seconds REAL,
    correction TEXT NOT NULL,
    at TEXT NOT NULL
);
CREATE INDEX reads_by_reader ON reads (reader, "case");
CREATE UNIQUE INDEX one_first_read ON reads (reader, "case", phase) WHERE correction = '';

CREATE TABLE statuses (
    reader INTEGER NOT NULL REFERENCES readers,
    "case" INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    skipped INTEGER NOT NULL,
    flag TEXT NOT NULL,
    PRIMARY KEY (reader, "case") ON CONFLICT REPLACE
);

CREATE TABLE consensus (
    id INTEGER PRIMARY KEY,
    "case" INTEGER NOT NULL REFERENCES cases,
    corads INTEGER NOT NULL,
    note TEXT NOT NULL,
    model_seen INTEGER NOT NULL,
    at TEXT NOT NULL
);

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    who TEXT NOT NULL,
    action TEXT NOT NULL,
    "case" INTEGER,
    detail TEXT NOT NULL,
    at TEXT NOT NULL
);

CREATE TRIGGER reads_keep BEFORE UPDATE ON reads BEGIN SELECT RAISE(ABORT, 'locked'); END;
CREATE TRIGGER reads_stay BEFORE DELETE ON reads BEGIN SELECT RAISE(ABORT, 'locked'); END;
CREATE TRIGGER consensus_keep BEFORE UPDATE ON consensus BEGIN SELECT RAISE(ABORT, 'locked'); END;
CREATE TRIGGER consensus_stay BEFORE DELETE ON consensus BEGIN SELECT RAISE(ABORT, 'locked'); END;
CREATE TRIGGER events_keep BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'locked'); END;
CREATE TRIGGER events_stay BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'locked'); END;
