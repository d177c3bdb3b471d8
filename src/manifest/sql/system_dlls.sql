SELECT pattern, owner FROM system_dlls ORDER BY rowid;
