-- A framework's builds: the newest release first, and of one release the build that a plain
-- `pip install` gives, then the one for the newest toolkit.
SELECT b.*, a.selector AS arm_selector, a.targets AS arm_targets, a.lacks AS arm_lacks,
       a.rowid IS NULL AND ?1 IN (SELECT framework FROM arm_builds) AS not_on_arm
FROM framework_builds AS b
LEFT JOIN arm_builds AS a ON a.framework = b.framework AND a.variant = b.variant
                         AND version_between(b.first, a.first, a.last)
WHERE b.framework = ?1
ORDER BY (b.last || '.999999') COLLATE version DESC, b.selector IN ('local', 'index'),
  cuda_first COLLATE version DESC, built COLLATE version DESC;
