"""A DICOM file's header becomes frames, and a frame becomes pixels."""
