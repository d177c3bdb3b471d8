-- What the DLL ?1 is known to need. ?2 is the version of its product, or '' when unknown.
SELECT needs FROM hidden_dependencies
WHERE lower(?1) GLOB file AND (?2 = '' OR version_between(?2, first, last))
ORDER BY rowid LIMIT 1;
