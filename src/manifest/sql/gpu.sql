-- The GPU with the id ?1, else with the name ?2. A name that boards of different capabilities
-- share gives several rows.
SELECT min(name) AS name, cc, max(last_branch) AS last_branch
FROM gpus
WHERE id = lower(?1)
   OR (?2 <> '' AND substr(name, -2) = substr(?2, -2) COLLATE NOCASE -- quick, and rules out most
       AND replace(lower(name), 'nvidia ', '') = replace(lower(?2), 'nvidia ', ''))
GROUP BY cc;
