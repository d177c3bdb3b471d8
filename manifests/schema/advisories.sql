-- Defects that make a component compute wrong results on known GPUs.
CREATE TABLE advisories (
  component TEXT NOT NULL REFERENCES components,
  -- Ranges of the component's own version, as FIRST-MENDED. MENDED is the first version without it.
  versions TEXT NOT NULL CHECK (versions GLOB '[0-9]*-[0-9]*'),
  gpus TEXT NOT NULL CHECK (gpus GLOB '[0-9]*'), -- compute capabilities; 10 stands for every 10.x
  defect TEXT NOT NULL CHECK (defect <> ''),
  source TEXT NOT NULL CHECK (source <> '')      -- where the reader can look it up
);
