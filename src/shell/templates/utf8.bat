@for /f "tokens=2 delims=:." %%p in ('"%SystemRoot%\System32\chcp.com"') do @set "_cudaenv_page=%%p"
@"%SystemRoot%\System32\chcp.com" 65001 >nul
@CODE@
@if defined _cudaenv_page "%SystemRoot%\System32\chcp.com" %_cudaenv_page% >nul
@set "_cudaenv_page="
