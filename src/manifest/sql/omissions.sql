SELECT * FROM omissions ORDER BY rowid;
