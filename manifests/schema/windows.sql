-- The MSVC toolsets to recommend: the last of each series that can still be installed.
CREATE TABLE msvc_toolsets (
  msc TEXT PRIMARY KEY,          -- _MSC_VER
  toolset TEXT NOT NULL,
  studio TEXT NOT NULL,          -- a Visual Studio whose installer offers it
  component TEXT NOT NULL,       -- its id there; empty when it is that Visual Studio's only one
  evidence TEXT NOT NULL
);

-- The cuDNN releases for Windows that load zlibwapi.dll, and the conda package that has it.
CREATE TABLE zlibwapi (
  cudnn_first TEXT PRIMARY KEY,
  cudnn_certain TEXT NOT NULL,   -- the last that is known to need it
  cudnn_last TEXT NOT NULL,      -- the last that may
  name TEXT NOT NULL,
  version TEXT NOT NULL,
  path TEXT NOT NULL,
  sha256 TEXT NOT NULL CHECK (length(sha256) = 64),
  size INTEGER NOT NULL,
  license TEXT NOT NULL,
  file TEXT NOT NULL,            -- in the package
  evidence TEXT NOT NULL
);

-- One row: the first Python that does not search PATH for the DLLs of an extension module.
CREATE TABLE python_dll_search (
  ignores_path_from TEXT NOT NULL,
  evidence TEXT NOT NULL CHECK (evidence <> '')
);
