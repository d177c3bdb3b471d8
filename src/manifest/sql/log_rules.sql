SELECT id, kind, cause, weight, needs, summary, advice FROM log_rules ORDER BY rowid;
