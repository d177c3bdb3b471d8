for %%s in (%_CUDAENV_UNDO%) do call :apply %%~ns %%~xs
