-- What the Jetson Linux release ?1 comes with.
SELECT cuda, platform
FROM jetson
WHERE version_between(?1, l4t, '')
ORDER BY l4t COLLATE version DESC
LIMIT 1;
