-- Whether the GPU named ?1 has forward compatibility. No row means unknown.
SELECT supported
FROM compat_gpus
WHERE lower(?1) GLOB pattern
ORDER BY length(pattern) DESC
LIMIT 1;
