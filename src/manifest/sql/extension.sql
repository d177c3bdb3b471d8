SELECT * FROM extensions WHERE name = ?1;
