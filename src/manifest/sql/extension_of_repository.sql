SELECT name FROM extensions WHERE repository = ?1 AND repository <> '';
