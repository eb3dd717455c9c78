"""An extension module that calls OpenCL, and the drivers in `.libs` beside it."""
