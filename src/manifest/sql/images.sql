SELECT * FROM images ORDER BY rowid;
