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

CREATE VIEW {set_problems} AS
SELECT t.set_name, t.problem, t.source_owner, t.source_table, t.target_table, t.since, t.detail
FROM ({union of set_problems.sql}) t, {applyparms} p
WHERE t.problem <> 'stalled' OR {age t.since} > p.max_lag
UNION ALL
SELECT s.set_name, 'apply is down', NULL, NULL, NULL, a.report_time, a.state
FROM {subs_set} s JOIN {apply_status} a ON a.apply_qual = s.apply_qual
WHERE s.whos_on_first = 'S' AND s.activate = 1 AND a.state NOT IN ('running', 'between runs');

CREATE VIEW {set_status} AS
SELECT
  s.apply_qual, s.set_name, s.source_server,
  CASE WHEN s.activate = 0 THEN 'paused'
       WHEN s.status = -1 THEN 'failed'
       WHEN s.set_name IN (SELECT set_name FROM {set_problems} WHERE problem <> 'apply is down')
         THEN 'unhealthy'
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
