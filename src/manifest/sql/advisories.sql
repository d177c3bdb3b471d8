SELECT advisories.*, title FROM advisories JOIN components ON name = component ORDER BY advisories.rowid;
