"""The tables of a panel. The folder of a study or a sweep has the same ones."""

FORMAT = 3
OLDEST_FORMAT = 2

RECORDS = """
CREATE TABLE records (
    respondent TEXT PRIMARY KEY, failure TEXT, template TEXT, rules TEXT, edit TEXT, journal TEXT, iterations TEXT,
    log TEXT
)
"""
CALLS = """
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, respondent TEXT, key TEXT, stage TEXT, model TEXT, temperature REAL, max_tokens INTEGER,
    schema INTEGER, file TEXT, status TEXT, input_tokens INTEGER, output_tokens INTEGER, cost REAL,
    metered INTEGER, served_by TEXT, reply TEXT, finish TEXT
);
CREATE INDEX calls_by_request ON calls (respondent, key);
CREATE TABLE setbacks (respondent TEXT, key TEXT, count INTEGER, PRIMARY KEY (respondent, key));
"""
EVERYTHING = f"""
BEGIN;
CREATE TABLE manifest (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE results (key TEXT, respondent TEXT, value TEXT, PRIMARY KEY (key, respondent));
{RECORDS};
{CALLS}
PRAGMA user_version = {FORMAT};
COMMIT;
"""
