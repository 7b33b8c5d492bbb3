-- What a target's own tables show to be wrong with its sets. apply/commands/status/health.cpp runs each
-- query and gives its rows words, and the view ibmsnap_set_problems is their union. They are standard
-- SQL, as target_tables.sql is. A stall is a problem only once it has lasted for max_lag.

SELECT set_name,
  CASE doubt WHEN 'D' THEN 'differs' WHEN 'F' THEN 'repair failed' WHEN 'U' THEN 'unverified'
             ELSE 'beyond repair' END AS problem,
  source_owner, source_table, target_table, doubt_time AS since, doubt_reason AS detail
FROM {subs_membr}
WHERE doubt IS NOT NULL AND member_state NOT IN ('P', 'D');

SELECT set_name,
  CASE member_state WHEN 'W' THEN 'not loaded' WHEN 'H' THEN 'unverified' ELSE 'dropped' END,
  source_owner, source_table, target_table, NULL, NULL
FROM {subs_membr}
WHERE member_state = 'W' OR (member_state = 'H' AND target_complete = 'Y' AND refresh_only = 'N')
  OR (member_state = 'D' AND chosen_by_rule = 'N');

SELECT set_name, 'left out', source_owner, source_table, NULL, NULL, reason
FROM {subs_left_out};

SELECT set_name, 'failed', NULL, NULL, NULL, last_error_time, last_error
FROM {subs_set}
WHERE whos_on_first = 'S' AND activate = 1 AND status = -1;

-- A set that sleeps with nothing to do has no cycle that could end its stall.
SELECT s.set_name, 'stalled', NULL, NULL, NULL, s.stall_time, s.stall_reason
FROM {subs_set} s
WHERE s.stall_time IS NOT NULL AND s.activate = 1 AND s.status <> -1
  AND (s.sleep_minutes = 0 OR s.refresh_type <> 'R' OR s.status <> 0 OR EXISTS (
    SELECT 1 FROM {subs_membr} m
    WHERE m.set_name = s.set_name AND m.member_state NOT IN ('L', 'P', 'D')));
