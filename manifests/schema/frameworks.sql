-- Python packages that use CUDA. Lists are joined by spaces; patterns may hold * and ?.
CREATE TABLE frameworks (
  name TEXT PRIMARY KEY,       -- what --for and --with take, and the start of an environment's name
  title TEXT NOT NULL,
  packages TEXT NOT NULL,      -- patterns of its packages, the one that holds its CUDA code first
  aliases TEXT NOT NULL,       -- other names that people type
  modules TEXT NOT NULL,       -- the top-level modules that open libraries of a toolkit
  parts TEXT NOT NULL,         -- what it uses of a toolkit, unless it has its own libraries
  extras TEXT NOT NULL,        -- patterns of the extras that make pip bring CUDA libraries
  -- It often comes along with other packages, so among other frameworks it is passed over.
  incidental TEXT NOT NULL CHECK (incidental IN ('', 'yes')),
  jit TEXT NOT NULL CHECK (jit IN ('', 'yes')),  -- it hands PTX to the driver
  -- It takes the newest major version of a library that it finds anywhere, unless one is loaded.
  ignores_loader_path TEXT NOT NULL CHECK (ignores_loader_path IN ('', 'yes')),
  -- How --with supplies it: as a prebuilt wheel, or built from source against the toolkit.
  binding TEXT NOT NULL CHECK (binding IN ('', 'wheel', 'source')),
  undeclared TEXT NOT NULL,    -- requirements that some of a binding's releases forget to state
  check_module TEXT NOT NULL,  -- the import check takes the first of these that exists
  build_file TEXT NOT NULL,    -- a file below site-packages that records how it was built,
  cuda_key TEXT NOT NULL,      -- the name there of the toolkit's version,
  cudnn_key TEXT NOT NULL,     -- and that of cuDNN's
  cpu_mark TEXT NOT NULL,      -- a name there, and its value in a build without CUDA
  binaries TEXT NOT NULL,      -- patterns of the binaries whose imports show the toolkit
  evidence TEXT NOT NULL CHECK (evidence <> '')
) WITHOUT ROWID;

-- One row for each run of releases that were built alike.
CREATE TABLE framework_builds (
  framework TEXT NOT NULL REFERENCES frameworks,
  first TEXT NOT NULL,
  last TEXT NOT NULL,          -- covers its whole series
  package TEXT NOT NULL,       -- the name to install
  variant TEXT NOT NULL,       -- tells apart the builds of one release
  -- How pip is asked for the variant: by the package's name alone, by an extra, by a local version
  -- on the framework's own index, or by the same name on another index.
  selector TEXT NOT NULL CHECK (selector IN ('name', 'extra', 'local', 'index')),
  built TEXT NOT NULL,         -- the toolkit that it was built with
  cuda_first TEXT NOT NULL,    -- the toolkits that serve it
  cuda_last TEXT NOT NULL,
  cudnn TEXT NOT NULL,         -- the cuDNN major that it opens
  cudnn_first TEXT NOT NULL,
  library TEXT NOT NULL,       -- a library of its own version that it needs
  -- Where its CUDA libraries come from: a toolkit, itself or its dependencies, or either, by an extra.
  runtime TEXT NOT NULL CHECK (runtime IN ('toolkit', 'own', 'extra')),
  cc_first TEXT NOT NULL,
  cc_last TEXT NOT NULL,       -- its highest machine code, when it has no PTX for later GPUs
  python_first TEXT NOT NULL,
  python_last TEXT NOT NULL,
  numpy TEXT NOT NULL,         -- the NumPy versions that a binding accepts
  -- Whether it uses the GPU on native Windows; `local` when only the framework's own index has that.
  windows TEXT NOT NULL CHECK (windows IN ('yes', 'no', 'local')),
  glibc TEXT NOT NULL,         -- what its Linux wheels need, when that is above 2.17
  optional TEXT NOT NULL,      -- LIBRARY=SERIES: a library that it loads if it is there
  evidence TEXT NOT NULL CHECK (evidence <> '')
);

-- Add-on libraries that a framework opens by name on Linux, and needs for only some of its work.
-- Without the environment's copy it would load the system's, so it gets one if that can be had.
CREATE TABLE recommended_libraries (
  framework TEXT NOT NULL REFERENCES frameworks,
  first TEXT NOT NULL,         -- the framework's releases; `last` may be empty for no limit
  last TEXT NOT NULL,
  cuda TEXT NOT NULL,          -- the major version that the build is for
  library TEXT NOT NULL REFERENCES components,
  at_least TEXT NOT NULL,
  evidence TEXT NOT NULL CHECK (evidence <> '')
);

-- The builds that use the GPU on Linux on Arm. A framework that has rows here has no others.
CREATE TABLE arm_builds (
  framework TEXT NOT NULL REFERENCES frameworks,
  first TEXT NOT NULL,
  last TEXT NOT NULL,
  variant TEXT NOT NULL,
  selector TEXT NOT NULL CHECK (selector IN ('', 'local', 'index')), -- empty when as on x86-64
  targets TEXT NOT NULL,       -- its machine code
  lacks TEXT NOT NULL,         -- Jetsons that this code does not serve, though its numbers suggest so
  evidence TEXT NOT NULL CHECK (evidence <> '')
);

-- Packages that are a copy of CUDA itself, which a binding never gets.
CREATE TABLE cuda_packages (
  pattern TEXT PRIMARY KEY,
  -- Where it is installed, the frameworks beside it load its libraries and not a toolkit's.
  marks_own TEXT NOT NULL CHECK (marks_own IN ('', 'yes')),
  evidence TEXT NOT NULL CHECK (evidence <> '')
) WITHOUT ROWID;

-- conda-forge's builds of the bindings that have no wheel. A build is one row for the binding and
-- one for each library that it links, all with the same framework, platform, Python and toolkits.
CREATE TABLE conda_bindings (
  framework TEXT NOT NULL REFERENCES frameworks,
  platform TEXT NOT NULL,
  python TEXT NOT NULL,        -- the interpreter's tag
  cuda_first TEXT NOT NULL,
  cuda_last TEXT NOT NULL,
  name TEXT NOT NULL,
  version TEXT NOT NULL,
  -- Of the binding's row: the oldest glibc of the systems whose own libstdc++ is new enough, and
  -- what it requires of Python.
  glibc TEXT NOT NULL,
  requires TEXT NOT NULL,
  path TEXT NOT NULL,
  sha256 TEXT NOT NULL CHECK (length(sha256) = 64),
  size INTEGER NOT NULL,
  license TEXT NOT NULL,
  evidence TEXT NOT NULL CHECK (evidence <> '')
);

-- Packages that bring shared libraries for the wheels that require them.
CREATE TABLE library_wheels (
  pattern TEXT NOT NULL UNIQUE,  -- of the package's name
  -- `cuda` for NVIDIA's libraries alone, and `any` when it has libraries of its own as well.
  supplies TEXT NOT NULL CHECK (supplies IN ('cuda', 'any')),
  folder TEXT NOT NULL,          -- below site-packages, when it keeps NVIDIA's outside `nvidia`
  evidence TEXT NOT NULL CHECK (evidence <> '')
);

-- Text in a package's Python code which shows that it loads libraries before its extensions do.
CREATE TABLE preload_marks (
  text TEXT NOT NULL UNIQUE,
  evidence TEXT NOT NULL CHECK (evidence <> '')
);
