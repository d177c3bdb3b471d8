SELECT rule, pattern FROM log_patterns;
