PRAGMA temp_store = MEMORY;

-- The user's own rows win over the site's.
CREATE TEMP VIEW imported_archives AS
SELECT * FROM overlay.archives
UNION ALL
SELECT * FROM site.archives
WHERE (source, product, release, platform, built, name) NOT IN
      (SELECT source, product, release, platform, built, name FROM overlay.archives);

-- Built-in rows win, so an old overlay never hides a newer binary's facts.
CREATE TEMP VIEW learnt_archives AS
SELECT * FROM imported_archives
WHERE (source, product, release, platform, built, name) NOT IN
      (SELECT source, product, release, platform, built, name FROM main.archives);

CREATE TEMP VIEW all_archives AS
SELECT source, product, release, platform, built, name, version, path, sha256, md5, size,
       coalesce((SELECT max(f.glibc COLLATE version) FROM glibc_floors AS f
                 WHERE f.product = a.product AND a.name GLOB f.name AND a.platform GLOB 'linux-*'
                   AND version_between(a.release, f.first, '')
                   AND version_between(f.glibc, a.glibc, '')), a.glibc) AS glibc,
       license, evidence
FROM (SELECT * FROM main.archives UNION ALL SELECT * FROM learnt_archives) AS a;
