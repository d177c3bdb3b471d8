-- The compute capability of the GPUs whose name holds ?1 as whole words, when they agree on one.
SELECT min(cc) AS cc FROM gpus
WHERE instr(' ' || replace(lower(name), '-', ' ') || ' ', ' ' || lower(?1) || ' ')
HAVING count(DISTINCT cc) = 1;
