-- The add-on libraries that a framework opens for only some of its work.
SELECT * FROM recommended_libraries WHERE framework = ?1 ORDER BY rowid;
