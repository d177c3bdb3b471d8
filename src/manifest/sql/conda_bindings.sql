-- The files of a binding's build for a platform, an interpreter and a toolkit, its own first.
SELECT * FROM conda_bindings
WHERE framework = ?1 AND platform = ?2 AND python = ?3
  AND version_between(?4, cuda_first, cuda_last)
ORDER BY name <> framework, name;
