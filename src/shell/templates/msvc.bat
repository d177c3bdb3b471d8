@echo off
rem Lists the variables before and after a toolset's own script, in UTF-16.
"%ComSpec%" /d /u /c set > "%~dp0before.txt"
call %CUDAENV_MSVC_SETUP%
"%ComSpec%" /d /u /c set > "%~dp0after.txt"
