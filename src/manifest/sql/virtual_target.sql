SELECT virtual_target FROM virtual_targets WHERE target = ?1;
