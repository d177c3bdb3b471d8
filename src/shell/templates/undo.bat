@echo off
rem Written by cudaenv, and works without it. From a batch file, start it with `call`.

rem Undo the active environment, keeping what was changed since.
if defined _CUDAENV_UNDO for %%s in (%_CUDAENV_UNDO%) do call :undo %%~ns %%~xs
set "_CUDAENV_UNDO="
@APPLY@
exit /b 0

:undo
if defined %1 call :take_back %1 %2
set "_CUDAENV_NEW_%1="
set "_CUDAENV_OLD_%1="
goto :eof

:take_back
setlocal DisableDelayedExpansion
call set "now=%%%1%%"
call set "item=%%_CUDAENV_NEW_%1%%"
set "gap= "
if "%2"==".flags" goto take_part
set "gap=;"
if "%2"==".list" goto take_part
if "%now:"='%"=="%item:"='%" set "now="
goto restore
:take_part
call :cut
if defined found goto restore
if "%2"==".flags" goto restore
for %%i in ("%item:;=" "%") do call :cut_folder %%i
:restore
if not defined now if defined _CUDAENV_OLD_%1 call set "now=%%_CUDAENV_OLD_%1%%"
endlocal & set "%1=%now%"
goto :eof

:cut_folder
set "item=%~1"
rem Takes the first occurrence of `item` out of `now`. cmd cannot search for quotes or past "=", so
rem it searches a copy without quotes for the part before that, and then compares the rest.
:cut
set "found="
set "whole=x%gap%%now%%gap%x"
set "text=%gap%%item:"='%%gap%"
set "needle=%text%"
call :measure
set "width=%length%"
for /f "delims==" %%l in ("%needle%") do set "lead=%%l"
set "text=%whole:"='%"
call set "text=%%text:*%lead%=%lead%%%"
call set "piece=%%text:~0,%width%%%"
if /i not "%piece%"=="%needle%" goto :eof
call :measure
set /a "after=length-width+1"
call set "whole=%%whole:~0,-%length%%%%%whole:~-%after%%%"
set "now=%whole:~2,-2%"
set "found=1"
goto :eof

:measure
set "length=0"
set "marked=%text%*"
for %%n in (4096 2048 1024 512 256 128 64 32 16 8 4 2 1) do call :reach %%n
goto :eof

:reach
set /a "try=length+%1"
call set "piece=%%marked:~0,%try%%%"
if not "%piece:~-1%"=="*" set "length=%try%"
goto :eof

:apply
if not defined %1 goto put
if not "%1"=="XLA_FLAGS" goto join
rem XLA takes a value that starts with no flag for a file's name. Doubling keeps any quotes in pairs.
if "%XLA_FLAGS:~0,1%%XLA_FLAGS:~0,1%"=="--" goto join
if not "%XLA_FLAGS:~0,1%%XLA_FLAGS:~0,1%"=="  " goto :eof
:join
if "%2"==".list" call set "%1=%%_CUDAENV_NEW_%1%%;%%%1%%"
if "%2"==".list" goto :eof
if "%2"==".flags" call set "%1=%%_CUDAENV_NEW_%1%% %%%1%%"
if "%2"==".flags" goto :eof
call set "_CUDAENV_OLD_%1=%%%1%%"
if "%2"==".default" goto :eof
:put
call set "%1=%%_CUDAENV_NEW_%1%%"
goto :eof
