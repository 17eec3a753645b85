"""DICOM files become frames, and frames become series."""
