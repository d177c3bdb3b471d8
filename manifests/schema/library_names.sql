-- The shared libraries that cudaenv recognises. A file is libSTEM.so.SUFFIX, STEM64_SUFFIX.dll,
-- STEM_SUFFIX.dll or one of those with no suffix.
CREATE TABLE library_stems (
  stem TEXT PRIMARY KEY,         -- in lower case; * stands for any text
  family TEXT NOT NULL,          -- its rows of library_names
  product TEXT NOT NULL,         -- what brings it: cuda, driver, or a library such as cudnn
  component TEXT NOT NULL,       -- as --with takes it
  title TEXT NOT NULL,
  -- For a framework that opens its component by name: `required` when it cannot use the GPU without
  -- it, and `optional` when it tries it unasked and only warns. Empty when that varies.
  need TEXT NOT NULL CHECK (need IN ('', 'required', 'optional')),
  evidence TEXT NOT NULL CHECK (evidence <> '')
) WITHOUT ROWID;

-- The suffixes that a family's files have in a range of its product's releases.
CREATE TABLE library_names (
  family TEXT NOT NULL,
  first TEXT NOT NULL,
  last TEXT NOT NULL,
  so TEXT NOT NULL,              -- the soname's suffix
  dll TEXT NOT NULL,             -- each DLL suffix, without a build number after it
  usual TEXT NOT NULL,           -- for a name that several majors share, the one most often meant
  evidence TEXT NOT NULL CHECK (evidence <> ''),
  PRIMARY KEY (family, first)
) WITHOUT ROWID;

-- What NVIDIA's libraries open by a name that they put together, so that it is not in their bytes.
-- `ship` takes these along. Both cells are patterns of stems.
CREATE TABLE opened_libraries (
  user TEXT NOT NULL,
  opens TEXT NOT NULL,
  evidence TEXT NOT NULL CHECK (evidence <> ''),
  PRIMARY KEY (user, opens)
) WITHOUT ROWID;

-- DLLs that `why` does not expect to find among a program's files. The first row that matches
-- counts. Those of Windows are never looked for: API sets and side-by-side assemblies are not
-- files on the search path. The others are looked for only on Windows.
CREATE TABLE system_dlls (
  pattern TEXT NOT NULL UNIQUE,
  owner TEXT NOT NULL CHECK (owner IN ('windows', 'runtime', 'python')),
  evidence TEXT NOT NULL CHECK (evidence <> '')
);
