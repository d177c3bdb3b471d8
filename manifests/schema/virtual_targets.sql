-- The machine-code targets that nvcc builds from PTX of another number.
CREATE TABLE virtual_targets (
  target TEXT PRIMARY KEY,
  virtual_target TEXT NOT NULL,
  evidence TEXT NOT NULL CHECK (evidence <> '')
) WITHOUT ROWID;
