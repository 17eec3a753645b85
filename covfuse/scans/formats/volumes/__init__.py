"""NIfTI, NRRD, MetaImage and arrays become upright axial slices."""
