"""Written by cudaenv: starts its hook, then hands over to the sitecustomize that this one hides.

Activation shows this file to every interpreter, so Python 2 must be able to read it.
"""

import os
import sys

if sys.version_info >= (3, 6):
    __import__("_cudaenv_boot")

here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, this)
