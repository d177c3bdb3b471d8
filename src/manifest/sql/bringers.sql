SELECT * FROM bringers ORDER BY rowid;
