SELECT * FROM cpu_packages ORDER BY rowid;
