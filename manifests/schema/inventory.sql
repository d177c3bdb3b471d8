-- A part is COMPONENT:KIND. The kinds are lib (shared libraries), dev (headers, stubs and what
-- every program links), static, bin (programs) and jit (ptxas, nvlink, libdevice and libnvvm).
-- A selector is a component, a group or a profile, with or without :KIND. With no kind, a component
-- or group means all its kinds but static.
CREATE TABLE components (
  name TEXT PRIMARY KEY,
  title TEXT NOT NULL,
  "group" TEXT NOT NULL CHECK ("group" IN ('core', 'libraries', 'tools', 'addons', 'skipped')),
  kinds TEXT NOT NULL,   -- a file of any other kind counts as the first
  needs TEXT NOT NULL,   -- selectors that its lib or bin kind brings along; its static kind, those with :static
  first TEXT NOT NULL,   -- the toolkits that have it
  last TEXT NOT NULL,
  files TEXT NOT NULL,   -- patterns of its files' names, without "lib", in a whole toolkit
  folders TEXT NOT NULL, -- patterns of folders that hold only its files
  home TEXT NOT NULL,    -- its own folder in the prefix, where it keeps its own arrangement
  share INTEGER NOT NULL, -- its unpacked size without static libraries, in % of an installer's size
  -- How many parts of its version NVIDIA's archives put after ".so."; 0 if they put another there.
  version_parts INTEGER NOT NULL,
  stubs TEXT NOT NULL    -- patterns of its libraries, without "lib" and ".so", that have a stub
);

CREATE TABLE profiles (name TEXT PRIMARY KEY, selectors TEXT NOT NULL);

-- What the sources call their archives. The first row whose `name`, `platform` and `first` match an
-- archive counts.
CREATE TABLE packages (
  source TEXT NOT NULL,
  name TEXT NOT NULL,      -- a GLOB pattern
  platform TEXT NOT NULL,  -- a GLOB pattern, or empty for any
  first TEXT NOT NULL,     -- the archive's lowest version, or empty for any
  component TEXT NOT NULL, -- "toolkit" for an archive with many; empty for one never installed
  offers TEXT NOT NULL,    -- selectors
  partly TEXT NOT NULL,    -- selectors that it supplies only when no other archive has them whole
  lacks TEXT NOT NULL,     -- what is then missing, or what a library always comes without, in words
  UNIQUE (source, name, platform, first)
);

-- What NVIDIA publishes redistrib_*.json files for.
CREATE TABLE products (
  name TEXT PRIMARY KEY,
  marker TEXT NOT NULL,  -- a pattern that a package in such a file matches
  folder TEXT NOT NULL,  -- its paths start here
  indexed INTEGER NOT NULL CHECK (indexed IN (0, 1)) -- whether that folder lists the files
);

-- Where a source's maker serves a path. `path` is a GLOB pattern, and the longest match counts.
CREATE TABLE hosts (
  source TEXT NOT NULL,
  path TEXT NOT NULL,
  url TEXT NOT NULL CHECK (url LIKE 'https://%'),
  PRIMARY KEY (source, path)
);

CREATE TABLE platforms (
  name TEXT PRIMARY KEY,
  target TEXT NOT NULL -- its folder below targets/ in a prefix; empty on Windows
);

CREATE TABLE archives (
  source TEXT NOT NULL, -- checks.sql requires rows in `packages` for it
  product TEXT NOT NULL REFERENCES products,
  release TEXT NOT NULL,
  platform TEXT NOT NULL REFERENCES platforms,
  built TEXT NOT NULL, -- for a library, the CUDA major or major.minor that it was built for
  name TEXT NOT NULL,
  version TEXT NOT NULL,
  path TEXT NOT NULL CHECK (path NOT LIKE '/%' AND path NOT LIKE '%..%'),
  sha256 TEXT NOT NULL CHECK (length(sha256) IN (0, 64) AND sha256 NOT GLOB '*[^0-9a-f]*'),
  md5 TEXT NOT NULL CHECK (length(md5) IN (0, 32) AND md5 NOT GLOB '*[^0-9a-f]*'),
  size INTEGER NOT NULL,
  glibc TEXT NOT NULL,
  license TEXT NOT NULL,
  evidence TEXT NOT NULL CHECK (evidence <> '')
);

-- What a library's build runs on. The first row that matches its version and `built` counts.
CREATE TABLE library_rules (
  component TEXT NOT NULL REFERENCES components,
  first TEXT NOT NULL,
  last TEXT NOT NULL,
  built TEXT NOT NULL,
  -- The toolkits served: `built` (that series alone), `major` (its whole major), `onward` (from it
  -- to the end of its major), or a range such as 10.2-11.
  serves TEXT NOT NULL,
  cc_min TEXT NOT NULL,
  cudnn TEXT NOT NULL, -- the cuDNN series that it loads
  evidence TEXT NOT NULL CHECK (evidence <> '')
);

CREATE INDEX archives_by_release ON archives (product, platform, source, release);
