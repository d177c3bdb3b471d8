SELECT * FROM extension_wheels WHERE package = ?1 ORDER BY version COLLATE version DESC, rowid;
