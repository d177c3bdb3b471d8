SELECT * FROM maker_indexes ORDER BY rowid;
