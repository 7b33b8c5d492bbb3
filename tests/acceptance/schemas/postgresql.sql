-- One of nearly everything that a PostgreSQL database can hold. {reader} is a role.
CREATE EXTENSION citext;
CREATE EXTENSION btree_gist;
CREATE SCHEMA billing;
COMMENT ON SCHEMA billing IS 'invoices; and what they need';
CREATE COLLATION german (provider = icu, locale = 'de');
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE TYPE unused AS ENUM ('a');
CREATE DOMAIN price AS numeric(10, 2) DEFAULT 0 NOT NULL CONSTRAINT not_negative CHECK (VALUE >= 0);
CREATE TYPE address AS (street text, town text);
CREATE TYPE span AS RANGE (subtype = float8);
CREATE SEQUENCE billing.invoice_number START 1000 INCREMENT 10;
CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT 2 * n';
CREATE FUNCTION next_label() RETURNS text LANGUAGE sql AS $$SELECT 'I-' || nextval('billing.invoice_number')$$;
CREATE AGGREGATE product(int) (sfunc = int4mul, stype = int, initcond = 1);
CREATE OPERATOR === (function = int4eq, leftarg = int, rightarg = int);
CREATE TEXT SEARCH CONFIGURATION plain (COPY = simple);

CREATE TABLE customers (
  id serial CONSTRAINT customer_key PRIMARY KEY,
  mail citext NOT NULL CONSTRAINT one_mail UNIQUE,
  name text COLLATE german DEFAULT 'nobody?',
  mood mood DEFAULT 'fine',
  home address,
  tenant text DEFAULT current_user,
  visits int DEFAULT 0 CONSTRAINT counted CHECK (visits >= 0),
  weight int GENERATED ALWAYS AS (twice(visits)) STORED
) WITH (fillfactor = 80);
ALTER TABLE customers ALTER name SET STATISTICS 500, ALTER name SET STORAGE EXTERNAL;
CREATE INDEX by_name ON customers (lower(name) DESC) INCLUDE (mood) WHERE visits > 0;
CREATE STATISTICS together ON mood, visits FROM customers;
COMMENT ON TABLE customers IS 'Who buys';
COMMENT ON COLUMN customers.mail IS 'It''s unique';
COMMENT ON INDEX by_name IS 'for the search';
COMMENT ON CONSTRAINT counted ON customers IS 'never less';
ALTER TABLE customers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON customers FOR SELECT TO {reader} USING (tenant = current_user);
GRANT SELECT (id, name) ON customers TO {reader};

CREATE TABLE billing.invoices (
  id bigint GENERATED ALWAYS AS IDENTITY (START 5) PRIMARY KEY,
  label text DEFAULT next_label(),
  customer int REFERENCES customers ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
  total price,
  CONSTRAINT one_label UNIQUE (label) DEFERRABLE
);
ALTER TABLE billing.invoices ADD CONSTRAINT small CHECK (total < 1000) NOT VALID;
GRANT USAGE ON SCHEMA billing TO {reader};
GRANT SELECT, INSERT ON billing.invoices TO {reader} WITH GRANT OPTION;
GRANT USAGE ON SEQUENCE billing.invoice_number TO {reader};
REVOKE ALL ON FUNCTION next_label() FROM PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA billing GRANT SELECT ON TABLES TO {reader};

CREATE TABLE audit (at timestamptz DEFAULT now(), what text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO public.audit (what) VALUES (TG_OP);
  RETURN NULL;
END $$;
CREATE TRIGGER noted AFTER INSERT OR DELETE ON customers FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER always_noted AFTER INSERT ON billing.invoices FOR EACH ROW EXECUTE FUNCTION note();
ALTER TABLE billing.invoices ENABLE ALWAYS TRIGGER always_noted;
CREATE TRIGGER resting AFTER UPDATE ON customers FOR EACH ROW EXECUTE FUNCTION note();
ALTER TABLE customers DISABLE TRIGGER resting;
CREATE PROCEDURE clear_audit() LANGUAGE sql AS 'DELETE FROM public.audit';

CREATE TABLE bookings (room int, during int4range, wide span, EXCLUDE USING gist (room WITH =, during WITH &&));
CREATE TABLE events (id int, day date NOT NULL, customer int REFERENCES customers, note text DEFAULT '', PRIMARY KEY (id, day))
  PARTITION BY RANGE (day);
CREATE TABLE events_2030 PARTITION OF events FOR VALUES FROM ('2030-01-01') TO ('2031-01-01') PARTITION BY HASH (id);
CREATE TABLE events_2030_a PARTITION OF events_2030 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE events_2030_b PARTITION OF events_2030 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE events_rest PARTITION OF events DEFAULT;
CREATE INDEX events_by_note ON events (note);
CREATE INDEX only_there ON events_rest (customer);
ALTER INDEX events_rest_note_idx RENAME TO rest_by_note;

CREATE TABLE animals (id int PRIMARY KEY, name text NOT NULL CHECK (name <> ''));
CREATE TABLE "Odd ""Birds""" (wings int DEFAULT 2, PRIMARY KEY (id)) INHERITS (animals);

CREATE VIEW glad WITH (security_barrier) AS SELECT id, name FROM customers WHERE mood = 'glad';
CREATE VIEW glad_names AS SELECT name FROM glad;
CREATE RULE quiet AS ON DELETE TO glad_names DO INSTEAD NOTHING;
CREATE MATERIALIZED VIEW totals AS SELECT customer, sum(total) AS total FROM billing.invoices GROUP BY 1;
CREATE UNIQUE INDEX totals_key ON totals (customer);
GRANT SELECT ON glad TO {reader};

INSERT INTO customers (mail, name, visits, home) VALUES ('a@example.org', 'Ann', 1, ('Main St', 'Ulm')), ('b@example.org', 'Bob', 2, NULL);
INSERT INTO billing.invoices (customer, total) VALUES (1, 10), (2, 20);
INSERT INTO bookings VALUES (1, '[1,3)', '[0.5,1)');
INSERT INTO events VALUES (1, '2030-02-01', 1), (2, '2030-03-01', 2), (3, '2040-01-01', 1);
INSERT INTO animals VALUES (1, 'cat');
INSERT INTO "Odd ""Birds""" VALUES (2, 'owl');
