SELECT header, component, last FROM headers ORDER BY rowid;
