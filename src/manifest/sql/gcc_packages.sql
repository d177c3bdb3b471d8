-- The packages of g++ ?2 on the platform ?1, with the newest sysroot whose programs run on
-- glibc ?3, or on any when that is empty.
SELECT name, version, path, sha256, size, license
FROM compiler_packages
WHERE platform = ?1
  AND gcc IN ('', ?2)
  AND glibc IN ('', (SELECT glibc FROM compiler_packages
                     WHERE platform = ?1 AND glibc <> '' AND version_between(glibc, '', ?3)
                     ORDER BY glibc COLLATE version DESC LIMIT 1))
ORDER BY path;
