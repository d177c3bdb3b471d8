-- The clashes that a toolkit has, given the newest glibc ?1 that it knows.
SELECT function, glibc
FROM math_clashes
WHERE NOT version_between(glibc, '', ?1);
