ATTACH ':memory:' AS overlay;
ATTACH ':memory:' AS site;
