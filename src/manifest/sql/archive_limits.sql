-- What the archive at path ?2 of source ?1 asks of a machine. A library's first rule applies.
SELECT a.glibc, (
  SELECT cc_min FROM library_rules
  WHERE component = a.product AND version_between(a.version, first, last)
    AND (built = '' OR (a.built <> '' AND version_in(a.built, built)))
  ORDER BY rowid LIMIT 1) AS cc_min
FROM all_archives AS a WHERE a.source = ?1 AND a.path = ?2;
