-- A framework's builds: the newest release first, and of one release the build that a plain
-- `pip install` gives, then the one for the newest toolkit.
SELECT * FROM framework_builds
WHERE framework = ?1
ORDER BY (last || '.999999') COLLATE version DESC, selector IN ('local', 'index'),
  cuda_first COLLATE version DESC, built COLLATE version DESC;
