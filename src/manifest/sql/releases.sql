-- Each way to get a toolkit release on platform ?1, in order of preference within a source: by the
-- strength of its hashes, then in components rather than whole, then the newest.
-- Going through all_archives would copy every column of every archive.
SELECT source, release, name IN ('installer', 'cudatoolkit') AS whole,
       min(CASE WHEN has_sha256 THEN 2 ELSE has_md5 END) AS assurance
FROM (SELECT DISTINCT source, release, iif(name IN ('installer', 'cudatoolkit'), name, '') AS name,
             sha256 <> '' AS has_sha256, md5 <> '' AS has_md5
      FROM main.archives WHERE product = 'cuda' AND platform = ?1
      UNION ALL
      SELECT source, release, name, sha256 <> '', md5 <> ''
      FROM learnt_archives WHERE product = 'cuda' AND platform = ?1
      UNION ALL
      SELECT 'debs', release, '', 1, 0 FROM deb_repositories WHERE platform = ?1)
GROUP BY source, release, whole
ORDER BY assurance DESC, whole, release COLLATE version DESC;
