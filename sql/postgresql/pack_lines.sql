-- The lines of one table's packs, in order, each as an array f.
SELECT first_commitseq, last_commitseq,
  string_to_array(string_to_table(
    split_part(split_part(body, mark || chr(28) || '{table}' || mark || chr(30), 2), mark || chr(28), 1),
    mark || chr(30)), mark || chr(31), mark || chr(29)) AS f
FROM (SELECT * FROM asn.ibmsnap_packs WHERE registration_id IN ({table}, -1) ORDER BY last_commitseq, last_intentseq) AS packs
