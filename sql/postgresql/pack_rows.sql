-- Packs the rows of a CD or UOW table of layout level 1.
INSERT INTO asn.ibmsnap_packs (registration_id, first_commitseq, last_commitseq, last_intentseq, line_count, mark, body)
SELECT {table}, first, max(place), (array_agg(intent ORDER BY place DESC, intent DESC))[1], count(*), '{mark}',
  '{mark}' || chr(28) || '{table}' ||
  string_agg(concat('{mark}', chr(30), place - first, '{mark}', chr(31), line), '' ORDER BY place, intent)
FROM (
  SELECT *, min(place) OVER (PARTITION BY span, piece) AS first
  FROM (
    SELECT *, place / {span} AS span, sum(octet_length(line)) OVER (ORDER BY place, intent) / {bytes} AS piece
    FROM (SELECT ibmsnap_commitseq, {intent}, array_to_string(ARRAY[{fields}], '{mark}' || chr(31), '{mark}' || chr(29))
          FROM {old}) AS lines (place, intent, line)
  ) AS cut
) AS placed
GROUP BY span, piece, first
