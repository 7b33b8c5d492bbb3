-- One spelling of every value, in the log and in a refresh alike, whatever the server, the
-- database and the role have set. A setting that this version lacks is passed over.
SELECT name, pg_catalog.set_config(name, wanted, false)
FROM (VALUES
  ('client_encoding', 'UTF8'), ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'),
  ('TimeZone', 'UTC'), ('extra_float_digits', '3'), ('bytea_output', 'hex'),
  -- Money is stored as a count of the locale's smallest unit, and C has two decimal places.
  ('lc_monetary', CASE scale(CAST(CAST(1 AS money) AS numeric))
                    WHEN 2 THEN 'C' ELSE current_setting('lc_monetary') END),
  ('xmloption', 'content'), ('array_nulls', 'on'), ('standard_conforming_strings', 'on'),
  ('quote_all_identifiers', 'off'), ('transform_null_equals', 'off'),
  ('gin_fuzzy_search_limit', '0'), ('exit_on_error', 'off'), ('xmlbinary', 'base64'),
  -- Policies that would hide rows raise an error instead.
  ('row_security', 'off'),
  ('default_transaction_isolation', 'read committed'), ('default_transaction_read_only', 'off'),
  ('statement_timeout', '0'), ('transaction_timeout', '0'), ('idle_session_timeout', '0'),
  ('idle_in_transaction_session_timeout', '0'), ('lock_timeout', '10s'), ('jit', 'off'),
  ('cursor_tuple_fraction', '1'), ('client_min_messages', 'warning'),
  -- The server must notice a client that has died, or its locks would keep a standby out.
  ('tcp_keepalives_idle', '20'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'),
  -- A server on Windows cannot make that check, and refuses any other value.
  ('client_connection_check_interval', CASE WHEN version() ~* 'visual c|msvc|mingw|windows|cygwin' THEN '0' ELSE '1s' END),
  ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'local'))
) AS ours (name, wanted)
WHERE pg_catalog.current_setting(name, true) IS NOT NULL
