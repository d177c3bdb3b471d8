-- NVIDIA's apt repositories. The packages of toolkit 11.0 have names that end in -11-0, and the
-- newest version of each belongs to that toolkit's last release.
CREATE TABLE deb_repositories (
  release TEXT NOT NULL,
  platform TEXT NOT NULL REFERENCES platforms,
  folder TEXT NOT NULL, -- holds the index and the packages
  evidence TEXT NOT NULL CHECK (evidence <> ''),
  PRIMARY KEY (release, platform)
);

-- What is known of some packages apart from their index. An index must agree with it.
CREATE TABLE deb_hashes (
  path TEXT PRIMARY KEY,
  size INTEGER NOT NULL, -- 0 when unknown
  sha256 TEXT NOT NULL CHECK (length(sha256) = 64 AND sha256 NOT GLOB '*[^0-9a-f]*'),
  evidence TEXT NOT NULL CHECK (evidence <> '')
);
