-- Where the source ?1 serves the path ?2.
SELECT url FROM hosts WHERE source = ?1 AND ?2 GLOB path ORDER BY length(path) DESC LIMIT 1;
