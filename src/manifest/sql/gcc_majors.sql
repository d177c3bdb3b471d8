-- The g++ majors that conda-forge has for the platform ?1, the newest first.
SELECT DISTINCT gcc
FROM compiler_packages
WHERE platform = ?1 AND gcc <> ''
ORDER BY gcc COLLATE version DESC;
