-- The wheels on platform ?2 of the projects in the list ?1, the newest first.
SELECT * FROM main.archives
WHERE source = 'wheels' AND platform = ?2 AND has_word(?1, name)
ORDER BY version COLLATE version DESC;
