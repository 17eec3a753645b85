"""One file becomes pixels: DICOM, volumes, pictures and arrays."""
