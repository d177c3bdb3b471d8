@echo off
rem Lets `cudaenv activate` and `cudaenv deactivate` change cmd; `cudaenv init cmd` writes it.
setlocal
@SET_PROGRAM@
for %%c in (@EVALUATED@) do if "%~1"=="%%c" goto change
"%_cudaenv_program%" %*
exit /b %ERRORLEVEL%

:change
set "_cudaenv_work=%TEMP%\cudaenv-%RANDOM%%RANDOM%"
if exist "%_cudaenv_work%" goto change
mkdir "%_cudaenv_work%"
set "CUDAENV_HOOK=cmd"
"%_cudaenv_program%" %* >"%_cudaenv_work%\code.bat"
set "_cudaenv_status=%ERRORLEVEL%"
set "_cudaenv_first=none"
set /p _cudaenv_first=<"%_cudaenv_work%\code.bat"
if "%_cudaenv_first:~0,17%"=="@rem cudaenv code" goto evaluate
type "%_cudaenv_work%\code.bat"
rmdir /s /q "%_cudaenv_work%"
exit /b %_cudaenv_status%

:evaluate
endlocal & set "_cudaenv_work=%_cudaenv_work%" & set "_cudaenv_home=%_cudaenv_home%"
call "%_cudaenv_work%\code.bat"
rmdir /s /q "%_cudaenv_work%"
set "_cudaenv_work="
set "_cudaenv_home="
exit /b 0
