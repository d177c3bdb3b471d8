-- For the package ?1 and the PyTorch ?2, which is empty when there is none.
SELECT requirement, gcc_first, old_abi FROM extension_tools
WHERE package IN ('*', ?1)
  AND (torch_first = '' OR (?2 <> '' AND version_between(?2, torch_first, torch_last)))
ORDER BY rowid;
