-- What `status` says of a target, as far as the target knows. common/control/views.cpp fills in
-- the words in braces, and docs/control-tables.md describes each column.

CREATE VIEW {apply_status} AS
SELECT
  q.apply_qual,
  CASE WHEN r.run_mode IS NULL THEN 'never run'
       WHEN r.run_mode = 'S' THEN 'stopped'
       WHEN {age r.report_time} > p.max_silence THEN 'silent'
       WHEN r.run_mode = 'D' THEN 'running'
       ELSE 'between runs' END AS state,
  r.run_place,
  r.report_time,
  {age r.report_time} AS silent_seconds
FROM (SELECT DISTINCT apply_qual FROM {subs_set}) q
CROSS JOIN {applyparms} p
LEFT JOIN {applyrun} r ON r.apply_qual = q.apply_qual;

CREATE VIEW {set_status} AS
SELECT
  s.apply_qual, s.set_name, s.source_server,
  CASE WHEN s.activate = 0 THEN 'paused'
       WHEN s.status = -1 THEN 'failed'
       WHEN EXISTS (SELECT 1 FROM {subs_membr} m WHERE m.set_name = s.set_name
                    AND m.member_state NOT IN ('L', 'P', 'D')) THEN 'loading'
       ELSE 'ok' END AS state,
  (SELECT count(*) FROM {subs_membr} m WHERE m.set_name = s.set_name) AS members,
  (SELECT count(*) FROM {subs_membr} m WHERE m.set_name = s.set_name AND m.member_state = 'P') AS parked,
  s.synchpoint,
  s.synchtime,
  s.lastsuccess,
  s.last_error,
  s.last_error_time
FROM {subs_set} s
WHERE s.whos_on_first = 'S';
