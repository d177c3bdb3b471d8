-- What stands for the site's overlay when there is none.
CREATE TABLE site.archives AS SELECT * FROM overlay.archives WHERE 0;
CREATE TABLE site.imports AS SELECT * FROM overlay.imports WHERE 0;
