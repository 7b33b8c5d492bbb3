-- The tables that a source should capture, and does not. common/source/status.cpp runs each query
-- and gives its rows words, and the view ibmsnap_capture_problems holds their union.

SELECT 'stopped' AS problem, source_owner, source_table, state_info AS detail
FROM {register}
WHERE state = 'S';

SELECT 'left out', source_owner, source_table, reason
FROM {reg_left_out};
