SELECT text FROM preload_marks;
