-- One of nearly everything that a SQLite file can hold.
PRAGMA user_version = 7;
CREATE TABLE customers (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  mail TEXT NOT NULL COLLATE NOCASE CONSTRAINT one_mail UNIQUE,
  name VARCHAR(40) DEFAULT 'nobody?', -- as on the card
  mood TEXT DEFAULT 'fine' CHECK (mood IN ('sad', 'fine', 'glad')),
  visits INT DEFAULT 0 CONSTRAINT counted CHECK (visits >= 0),
  weight INT GENERATED ALWAYS AS (2 * visits) STORED,
  shout TEXT AS (upper(mail))
);
CREATE INDEX by_name ON customers (lower(name) DESC) WHERE visits > 0;
CREATE TABLE invoices (
  id INTEGER PRIMARY KEY,
  customer INTEGER REFERENCES customers ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
  total REAL NOT NULL DEFAULT 0
) STRICT;
CREATE TABLE audit (at DATETIME DEFAULT CURRENT_TIMESTAMP, what);
CREATE TABLE events (id INT, day DATE, note TEXT DEFAULT '', PRIMARY KEY (id, day)) WITHOUT ROWID;
CREATE TABLE "Odd ""Birds""" (code TEXT NOT NULL, wings INT);
CREATE UNIQUE INDEX by_code ON "Odd ""Birds""" (code);
CREATE TRIGGER noted AFTER INSERT ON customers BEGIN INSERT INTO audit (what) VALUES ('INSERT'); END;
CREATE VIEW glad AS SELECT id, name FROM customers WHERE mood = 'glad';
CREATE TRIGGER quiet INSTEAD OF DELETE ON glad BEGIN SELECT 1; END;

INSERT INTO customers (mail, name, visits) VALUES ('a@example.org', 'Ann', 1), ('b@example.org', 'Bob', 2);
INSERT INTO invoices (customer, total) VALUES (1, 10), (2, 20);
INSERT INTO events VALUES (1, '2030-02-01', 'x'), (3, '2040-01-01', 'y');
INSERT INTO "Odd ""Birds""" VALUES ('owl', 2);
