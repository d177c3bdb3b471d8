-- What the sources do not say about their archives. `first` and `last` may be empty for no limit.

-- The glibc that Linux archives need, where their source states none or too low a one. These also
-- hold for what `cudaenv update` learns. The highest that applies counts.
CREATE TABLE glibc_floors (
  product TEXT NOT NULL REFERENCES products,
  name TEXT NOT NULL,  -- a GLOB pattern of the archive's name at any source
  first TEXT NOT NULL, -- the product's first release that needs it
  glibc TEXT NOT NULL,
  evidence TEXT NOT NULL CHECK (evidence <> '')
);

-- Builds of add-on libraries that need a newer C++ library than many systems have. A machine's
-- description does not have that library's version, so its glibc stands in.
CREATE TABLE libstdcxx_floors (
  source TEXT NOT NULL,
  product TEXT NOT NULL REFERENCES products,
  first TEXT NOT NULL, -- the product's first release that needs it
  gcc TEXT NOT NULL,   -- the release of GCC whose libstdc++ it needs
  glibc TEXT NOT NULL, -- the oldest glibc of the systems that come with that
  evidence TEXT NOT NULL CHECK (evidence <> ''),
  PRIMARY KEY (source, product, first)
);

-- What to expect of an archive whose size is unknown. The first row that matches counts.
CREATE TABLE size_guesses (
  product TEXT NOT NULL, -- a GLOB pattern
  first TEXT NOT NULL,
  last TEXT NOT NULL,
  built TEXT NOT NULL,
  mib INTEGER NOT NULL,
  evidence TEXT NOT NULL CHECK (evidence <> '')
);

-- Files that an earlier cudaenv did not unpack. A store entry that lacks them serves no new
-- environment that wants one of `parts`. Add a row whenever the layout starts to keep more files.
CREATE TABLE omissions (
  name TEXT PRIMARY KEY,  -- store entries record it, so it never changes
  component TEXT NOT NULL, -- that of the archives, beside installers, that can hold the files
  parts TEXT NOT NULL,
  platform TEXT NOT NULL, -- a GLOB pattern
  first TEXT NOT NULL,    -- the toolkits that have the files
  last TEXT NOT NULL,
  files TEXT NOT NULL,    -- a pattern of their paths in the archive
  beside TEXT NOT NULL    -- an entry lacks them only if it has a path that matches this pattern
);
