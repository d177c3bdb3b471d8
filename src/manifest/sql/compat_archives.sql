-- The forward-compatibility archives for the platform ?2 whose driver library runs CUDA ?1. The
-- oldest level comes first, since each newer one accepts fewer of the old kernel modules.
SELECT *, 'compat' AS product, '' AS release, '' AS md5, '' AS glibc
FROM (SELECT source, name, version, path, sha256, size, license, platform,
             CASE built WHEN '' THEN release ELSE built END AS built
      FROM all_archives
      WHERE name IN ('cuda_compat', 'cuda_compat_orin') AND sha256 <> ''
      UNION ALL
      SELECT 'conda', 'cuda-compat-impl', version, path, sha256, size, 'CUDA Toolkit', platform, cuda
      FROM compat_packages)
WHERE platform = ?2 AND version_between(built, ?1, '')
ORDER BY CASE WHEN version_in(built, ?1) THEN '' ELSE built END COLLATE version,
         source DESC, version COLLATE version DESC;
