-- The package that supplies zlibwapi.dll, if cuDNN ?1 may need it.
SELECT name, version, path, sha256, size, license, file,
       version_between(?1, cudnn_first, cudnn_certain) AS certain
FROM zlibwapi WHERE version_between(?1, cudnn_first, cudnn_last);
