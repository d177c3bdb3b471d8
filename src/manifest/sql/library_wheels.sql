SELECT pattern, supplies, folder FROM library_wheels ORDER BY rowid;
