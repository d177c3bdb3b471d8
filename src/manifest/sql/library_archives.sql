-- The builds of library ?1 on platform ?2, the newest first, each with its rule. A path that
-- NVIDIA lists with two hashes cannot have both, so it is left out.
WITH builds AS (SELECT * FROM all_archives WHERE product = ?1 AND platform = ?2)
SELECT a.*, r.serves, r.cc_min, r.cudnn, f.gcc AS libstdcxx, f.glibc AS libstdcxx_glibc
FROM builds AS a
JOIN library_rules AS r ON r.rowid = (
  SELECT min(rowid) FROM library_rules
  WHERE component = a.product AND version_between(a.version, first, last)
    AND (built = '' OR (a.built <> '' AND version_in(a.built, built))))
LEFT JOIN libstdcxx_floors AS f ON f.source = a.source AND f.product = a.product AND f.first = (
  SELECT max(first COLLATE version) FROM libstdcxx_floors
  WHERE source = a.source AND product = a.product AND version_between(a.release, first, ''))
WHERE a.path NOT IN (SELECT path FROM builds GROUP BY path HAVING count(DISTINCT sha256) > 1)
ORDER BY a.version COLLATE version DESC, a.built COLLATE version DESC, a.name,
  a.path NOT GLOB '*.post*'; -- a wheel that was packaged again comes before its first packaging
