-- Run on the finished database. Each row that a statement returns is a fault and stops the build.
SELECT 'row ' || coalesce(rowid, '?') || ' of ' || "table" || ' names no row of ' || parent
FROM pragma_foreign_key_check;

SELECT 'package ' || name || ' names no component'
FROM packages WHERE component NOT IN (SELECT name FROM components) AND component NOT IN ('', 'toolkit');

SELECT DISTINCT 'archive ' || name || ' matches no package that is installed'
FROM (SELECT DISTINCT source, name FROM archives) AS a
WHERE coalesce((SELECT component FROM packages AS p
                WHERE p.source = a.source AND a.name GLOB p.name ORDER BY rowid), '') = '';

SELECT DISTINCT 'release ' || release || ' belongs to no toolkit'
FROM archives
WHERE product = 'cuda' AND NOT EXISTS (SELECT 1 FROM toolkits WHERE release LIKE cuda || '.%');

SELECT 'archive ' || path || ' is listed twice'
FROM archives GROUP BY source, release, built, path HAVING count(*) > 1;

SELECT 'header ' || header || ' names no component'
FROM headers WHERE component NOT IN (SELECT name FROM components);

SELECT 'the index ' || url || ' is on no host of maker_hosts'
FROM maker_indexes WHERE NOT EXISTS (SELECT 1 FROM maker_hosts WHERE url LIKE 'https://' || host || '/%');
