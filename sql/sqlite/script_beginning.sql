PRAGMA foreign_keys = ON;
CREATE TEMP TABLE IF NOT EXISTS changed (complaint TEXT);
CREATE TEMP TABLE IF NOT EXISTS verdict (complaints INTEGER CONSTRAINT "nothing was undone" CHECK (complaints = 0));
BEGIN IMMEDIATE;
PRAGMA defer_foreign_keys = ON;
