SELECT * FROM unstated_limits ORDER BY rowid;
