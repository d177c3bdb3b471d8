SELECT name, pattern FROM log_terms ORDER BY rowid;
