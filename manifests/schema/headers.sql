-- The headers by which cudaenv knows that a build uses a component. The first row that matches
-- counts, and a component's first row is a file that it always has.
CREATE TABLE headers (
  header TEXT NOT NULL UNIQUE,   -- as #include names it; * stands for any text
  component TEXT NOT NULL,
  last TEXT NOT NULL             -- the last toolkit that has it, if its component lasted longer
);
