-- The likely size of an archive of product ?1 and version ?2 that was built for CUDA ?3.
SELECT mib FROM size_guesses
WHERE ?1 GLOB product AND version_between(?2, first, last)
  AND (built = '' OR (?3 <> '' AND version_in(?3, built)))
ORDER BY rowid LIMIT 1;
