-- The components whose libraries have the need ?1.
SELECT DISTINCT component FROM library_stems WHERE need = ?1;
