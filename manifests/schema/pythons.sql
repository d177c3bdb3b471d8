-- The releases of often pinned, compiled packages that have wheels for each Python. An old pin with
-- no wheel is built from source and usually fails, so these tell which Python a project can use.
CREATE TABLE python_wheels (
  package TEXT NOT NULL,
  python TEXT NOT NULL,
  first TEXT NOT NULL,
  last TEXT NOT NULL,          -- empty while new releases still have them
  evidence TEXT NOT NULL CHECK (evidence <> ''),
  PRIMARY KEY (package, python)
) WITHOUT ROWID;
