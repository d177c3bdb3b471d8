-- Python packages that must match PyTorch. The row '*' holds what applies to any build. Lists are
-- joined by spaces.
CREATE TABLE extensions (
  name TEXT PRIMARY KEY,
  repository TEXT NOT NULL,  -- the name of its git repository, for a URL that names no package
  first TEXT NOT NULL,       -- its earlier releases are ordinary packages
  -- Unless extension_wheels has one, it is built, or comes from the user's index or from torch's.
  route TEXT NOT NULL CHECK (route IN ('source', 'index', 'companion')),
  job_mib TEXT NOT NULL,           -- the memory that one job of its build may take
  threads_variable TEXT NOT NULL,  -- a variable whose value multiplies that
  arch_variable TEXT NOT NULL,     -- its own variable for GPU targets, written as 80;90
  -- The only targets that it takes there. For '*', what to build for when no GPU is known.
  targets TEXT NOT NULL,
  variables TEXT NOT NULL,         -- NAME=VALUE for its build, unless the user has set NAME
  evidence TEXT NOT NULL CHECK (evidence <> '')
) WITHOUT ROWID;

-- What a build needs beside nvcc. A row with a range applies only with a PyTorch in that range.
CREATE TABLE extension_tools (
  package TEXT NOT NULL REFERENCES extensions,
  torch_first TEXT NOT NULL,
  torch_last TEXT NOT NULL,
  requirement TEXT NOT NULL,
  gcc_first TEXT NOT NULL,
  -- PyTorch's own wheels lack the C++11 ABI. It counts only when the installed one does not say.
  old_abi TEXT NOT NULL CHECK (old_abi IN ('', 'yes')),
  evidence TEXT NOT NULL CHECK (evidence <> '')
);

-- The makers' own prebuilt wheels.
CREATE TABLE extension_wheels (
  package TEXT NOT NULL REFERENCES extensions,
  version TEXT NOT NULL,      -- the release that `url` leads to; empty when that is a page of links
  torch_first TEXT NOT NULL,
  torch_last TEXT NOT NULL,
  -- What {cuda} may be. For a release it is the one that starts with torch's major version of CUDA.
  -- For a page it is torch's own, such as 121, and an empty list allows any.
  cuda_tags TEXT NOT NULL,
  python_first TEXT NOT NULL,
  python_last TEXT NOT NULL,
  platforms TEXT NOT NULL,
  -- With {version}, {cuda}, {torch} (2.7), {abi} (TRUE or FALSE), {python} (cp312) and {processor}.
  url TEXT NOT NULL,
  evidence TEXT NOT NULL CHECK (evidence <> '')
);
