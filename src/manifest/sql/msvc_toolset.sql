-- The newest toolset whose _MSC_VER lies from ?1 to ?2.
SELECT toolset, studio, component FROM msvc_toolsets
WHERE version_between(msc, ?1, ?2)
ORDER BY msc DESC LIMIT 1;
