SELECT package, python, first, last FROM python_wheels ORDER BY python COLLATE version DESC, package;
