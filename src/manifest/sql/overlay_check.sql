-- Fails unless both tables have exactly their columns, and every row can be read.
SELECT * FROM overlay.archives
UNION ALL
SELECT source, product, release, platform, built, name, version, path, sha256, md5, size, glibc,
       license, evidence
FROM overlay.archives WHERE 0;
SELECT * FROM overlay.imports
UNION ALL
SELECT product, label, release, driver FROM overlay.imports WHERE 0;
