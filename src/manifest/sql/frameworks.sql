SELECT * FROM frameworks ORDER BY name;
