-- Imported releases that belong to no known toolkit, with the oldest driver that came with one.
SELECT release, (SELECT driver
                 FROM (SELECT * FROM overlay.imports UNION ALL SELECT * FROM site.imports) AS i
                 WHERE i.product = 'cuda' AND i.release = a.release) AS driver
FROM (SELECT DISTINCT release FROM imported_archives WHERE product = 'cuda') AS a
WHERE NOT EXISTS (SELECT 1 FROM toolkits WHERE version_in(a.release, cuda))
ORDER BY release COLLATE version;
