SELECT * FROM deb_hashes;
