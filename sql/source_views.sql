-- What `status` says of a source. common/control/views.cpp fills in the words in braces, and
-- docs/control-tables.md describes each column.

CREATE VIEW {capture_status} AS
SELECT
  CASE WHEN r.log_position = '' THEN 'not needed'
       WHEN r.run_mode IS NULL THEN 'never run'
       WHEN r.run_mode = 'S' THEN 'stopped'
       WHEN {age r.curr_commit_time} > p.max_silence THEN 'silent'
       WHEN r.run_mode = 'D' THEN 'running'
       ELSE 'between runs' END AS state,
  r.run_place,
  r.curr_commit_time AS report_time,
  {age r.curr_commit_time} AS silent_seconds,
  r.max_commitseq AS synchpoint,
  CASE WHEN {age r.read_time} > {age r.curr_commit_time} + 2 THEN {age r.read_time} ELSE 0 END AS lag_seconds,
  {log sizes},
  r.last_error,
  r.last_error_time
FROM {restart} r, {capparms} p;

CREATE VIEW {capture_problems} AS
{union of capture_problems.sql}
UNION ALL
SELECT 'capture is down', NULL, NULL, state FROM {capture_status}
WHERE state NOT IN ('running', 'between runs', 'not needed')
UNION ALL
SELECT 'lag', NULL, NULL, NULL FROM {capture_status} c, {capparms} p
WHERE c.state = 'running' AND c.lag_seconds > p.max_lag
UNION ALL
SELECT 'held log', NULL, NULL, NULL FROM {capture_status} c, {capparms} p
WHERE c.held_bytes / 1048576.0 > p.max_held_log;

CREATE VIEW {reader_status} AS
SELECT
  s.target_server, s.target_label, s.apply_qual, s.set_name,
  CASE WHEN s.expire_time IS NOT NULL THEN 'expired'
       WHEN s.fail_time IS NOT NULL THEN 'failed'
       WHEN c.synchpoint IS NOT NULL THEN 'behind'
       WHEN s.synchpoint IS NULL THEN 'starting'
       ELSE 'current' END AS state,
  s.synchpoint,
  s.report_time,
  COALESCE({age c.capture_time}, 0) AS lag_seconds,
  COALESCE(r.total_rows - c.rows_before, 0) AS lag_rows,
  COALESCE((SELECT min(m.kept_synchpoint) FROM {pruncntl} m JOIN {register} t
              ON t.source_owner = m.source_owner AND t.source_table = m.source_table
            WHERE m.target_server = s.target_server AND m.set_name = s.set_name
              AND t.cd_new_synchpoint > m.kept_synchpoint),
           CASE WHEN s.expire_time IS NULL AND c.synchpoint IS NOT NULL THEN s.synchpoint END) AS holds_after
FROM {prune_set} s
CROSS JOIN {restart} r
JOIN {register} g ON g.registration_id = 0
LEFT JOIN {capcommit} c
  ON c.synchpoint = (SELECT n.synchpoint FROM {capcommit} n WHERE n.synchpoint > s.synchpoint
                     ORDER BY n.synchpoint LIMIT 1)
  AND EXISTS (SELECT 1 FROM {pruncntl} m JOIN {register} t
                ON t.source_owner = m.source_owner AND t.source_table = m.source_table
              WHERE m.target_server = s.target_server AND m.set_name = s.set_name
                AND t.source_structure = 1
                AND (t.cd_new_synchpoint > s.synchpoint OR g.recent_positions IS NOT NULL));
